. tests/expect.sh
expect 0 "Mill Flight Top
Kingfisher Inn
Eastmere Quay" moorings "Aldwick Basin" "Eastmere Quay" 300
expect 0 "Aldwick Basin" moorings "Tanners Wharf" "Aldwick Basin" 160
expect 0 "Heron Bridge
Tanners Wharf" moorings "Aldwick Basin" "Tanners Wharf" 30
finish

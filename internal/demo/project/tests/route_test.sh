. tests/expect.sh
expect 0 "Aldwick Basin
Heron Bridge
Tanners Wharf" route "Aldwick Basin" "Tanners Wharf"
expect 0 "Eastmere Quay
Withy Junction
Kingfisher Inn" route "Eastmere Quay" "Kingfisher Inn"
expect 0 "Long Pound" route "Long Pound" "Long Pound"
expect 1 "canal: no stop is called Atlantis" route "Long Pound" Atlantis
finish

. tests/expect.sh
expect 0 "Kingfisher Inn
Tanners Wharf" ./canal water "Withy Junction" "Heron Bridge"
expect 0 "" ./canal water "Mill Flight Top" "Long Pound"
expect 2 "usage: canal water FROM TO" ./canal water
finish

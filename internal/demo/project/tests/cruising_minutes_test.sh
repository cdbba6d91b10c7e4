. tests/expect.sh
expect 0 110 cruising_minutes "Mill Flight Top" "Long Pound"
expect 0 160 cruising_minutes "Tanners Wharf" "Aldwick Basin"
expect 0 740 cruising_minutes "Aldwick Basin" "Eastmere Quay"
expect 1 "canal: no stop is called Atlantis" cruising_minutes Atlantis "Long Pound"
finish

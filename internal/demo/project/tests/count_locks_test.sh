. tests/expect.sh
expect 0 8 count_locks "Tanners Wharf" "Mill Flight Top"
expect 0 22 count_locks "Eastmere Quay" "Aldwick Basin"
expect 0 0 count_locks "Mill Flight Top" "Long Pound"
expect 1 "canal: no stop is called Atlantis" count_locks Atlantis "Long Pound"
finish

. tests/expect.sh
expect 0 6 distance "Aldwick Basin" "Tanners Wharf"
expect 0 3.5 distance "Tanners Wharf" "Heron Bridge"
expect 0 0 distance "Long Pound" "Long Pound"
expect 1 "canal: no stop is called Atlantis" distance "Long Pound" Atlantis
finish

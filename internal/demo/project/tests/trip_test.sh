. tests/expect.sh
expect 0 "6 miles, 4 locks, about 2h40m
Water: Aldwick Basin, Tanners Wharf
Moor at: Heron Bridge, Tanners Wharf" ./canal trip "aldwick basin" "tanners wharf" 30
expect 2 "usage: canal trip FROM TO MINUTES" ./canal trip
finish

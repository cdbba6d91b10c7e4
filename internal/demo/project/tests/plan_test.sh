. tests/expect.sh
expect 0 "16.5 miles, 14 locks, about 7h50m" ./canal plan "Aldwick Basin" "Kingfisher Inn"
expect 0 "2.5 miles, 1 lock, about 1h00m" ./canal plan "Heron Bridge" "Aldwick Basin"
expect 1 "canal: no stop is called Atlantis" ./canal plan "Heron Bridge" Atlantis
expect 2 "usage: canal plan FROM TO" ./canal plan
finish

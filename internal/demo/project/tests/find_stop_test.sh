. tests/expect.sh
expect 0 "Long Pound|13|12|" find_stop "Long Pound"
expect 0 "Long Pound|13|12|" find_stop "long pound"
expect 0 "Heron Bridge|2.5|1|" find_stop "HERON BRIDGE"
expect 1 "canal: no stop is called long" find_stop long
finish

. tests/expect.sh
expect 0 "1 lock" plural 1 lock
expect 0 "0 locks" plural 0 lock
expect 0 "1.5 miles" plural 1.5 mile
finish

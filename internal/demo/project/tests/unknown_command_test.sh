. tests/expect.sh
expect 2 "canal: no command is called sail" ./canal sail
expect 0 "$(cmd_stops)" ./canal stops
finish

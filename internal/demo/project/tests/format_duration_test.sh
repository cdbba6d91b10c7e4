. tests/expect.sh
expect 0 "45m" format_duration 45
expect 0 "1h30m" format_duration 90
expect 0 "2h05m" format_duration 125
expect 0 "12h20m" format_duration 740
finish

. tests/expect.sh
expect 0 "canal 0.1.0" ./canal --version
expect 0 "canal 0.1.0" ./canal -V
finish

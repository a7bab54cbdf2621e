robustnn_test(server_test
  SOURCES
    admission_gate_test.cc
    available_cpus_test.cc
    call_runner_test.cc
    caller_watch_test.cc
    listen_address_test.cc
    wire_test.cc
  LIBRARIES robustnn_server)

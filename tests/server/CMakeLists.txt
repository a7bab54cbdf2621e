robustnn_test(server_test
  SOURCES
    admission_gate_test.cc
    call_runner_test.cc
    caller_watch_test.cc
    cgroup_test.cc
    dispatcher_test.cc
    listen_address_test.cc
    memory_plan_test.cc
    message_weight_test.cc
    wire_test.cc
  LIBRARIES robustnn_server)

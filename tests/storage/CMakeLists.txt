robustnn_test(storage_test
  SOURCES
    commit_queue_test.cc
    contents.cc
    faulty_disk.cc
    rocks_damage_test.cc
    rocks_disk_test.cc
    store_contract.cc
  LIBRARIES robustnn_storage PkgConfig::RocksDB)

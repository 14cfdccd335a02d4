//! Only the manifest matters. Without it the tests would optimize `pipeline-dsl` twice, for build scripts and for programs.

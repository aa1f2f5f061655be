# Sourced by the test scripts. Debug information and incremental caches would be most of what a run leaves on disk.
export CARGO_INCREMENTAL=${CARGO_INCREMENTAL:-0} CARGO_PROFILE_DEV_DEBUG=${CARGO_PROFILE_DEV_DEBUG:-false}

//! The examples, which check their own results.

use crate::BOTH;
use cl_embed_tests::Driver::{self, IntelCpu, Pocl, Pocl7};
use cl_embed_tests::{Run, Sandbox, built};

fn run_examples(drivers: &[Driver]) {
    for &driver in drivers {
        let sandbox = Sandbox::new(&[driver]);
        for example in ["minna", "reduction", "image-filter", "gemm"] {
            sandbox.command(built(example)).succeeds().says("correct");
        }
        assert!(std::fs::read(sandbox.path("blurred.png")).unwrap().starts_with(b"\x89PNG"));
        sandbox.command(built("gemm")).succeeds().says("from disk cache").omits("from source");
    }
}

#[test]
fn they_run_on_pocl_and_rusticl() {
    run_examples(BOTH);
}

#[test]
#[ignore = "needs drivers from conda-forge"]
fn they_run_on_pocl_7_and_intels_runtime() {
    run_examples(&[Pocl7, IntelCpu]);
}

#[test]
fn mpi_ranks_share_one_cache() {
    let sandbox = Sandbox::new(&[Pocl]);
    for origin in ["from source", "from disk cache"] {
        let mut ranks = sandbox.command("mpirun");
        ranks
            .args(["--allow-run-as-root", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo", "-n", "4"])
            .arg(built("gemm"));
        assert_eq!(ranks.succeeds().says(origin).out.matches("every float product is correct").count(), 4);
    }
}

//! Runs the host's C preprocessor as a fixed reference device, so that every machine sees one
//! interface.

use crate::error::{Error, Result};
use crate::process::Running;
use crate::session::Session;
use cl_runtime::settings::{Settings, Standard};
use std::process::Command;
use std::sync::OnceLock;

const HOST: &str = env!("CL_EMBED_BUILD_HOST");

/// The reference device's extensions: the standard ones that can change a declaration.
const EXTENSIONS: &str = "cl_khr_fp64 cl_khr_fp16 cl_khr_byte_addressable_store cl_khr_3d_image_writes \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
/// Its optional features, from OpenCL C 2.0 on.
const FEATURES: &str = "__opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_3d_image_writes \
    __opencl_c_read_write_images __opencl_c_generic_address_space __opencl_c_program_scope_global_variables \
    __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device \
    __opencl_c_pipes __opencl_c_work_group_collective_functions";

/// Floating-point macros, of which a declaration can only ask whether they exist.
const FLOATS: &str = "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON HALF_MAX HALF_MIN HALF_EPSILON \
    MAXFLOAT HUGE_VAL HUGE_VALF INFINITY NAN";
/// The same, each as `M_name`, `M_name_F` and `M_name_H`.
const MATHS: &str = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";

/// The reference device's extensions and features.
pub(crate) fn capabilities(standard: Standard) -> impl Iterator<Item = &'static str> {
    let features = if standard >= Standard::Cl2_0 { FEATURES } else { "" };
    EXTENSIONS.split_whitespace().chain(features.split_whitespace())
}

/// The number that `__OPENCL_C_VERSION__` has.
pub(crate) fn version_number(standard: Standard) -> u32 {
    standard as u32 * 10
}

/// The reference device's macros.
pub(crate) fn prelude(settings: &Settings) -> String {
    let version = version_number(settings.standard);
    let mut text = format!(
        "{}#define __OPENCL_VERSION__ {version}\n#define __OPENCL_C_VERSION__ {version}\n",
        include_str!("reference.h")
    );
    let relaxed = settings.options.contains("-cl-fast-relaxed-math").then_some("__FAST_RELAXED_MATH__");
    text.extend(capabilities(settings.standard).chain(relaxed).map(|name| format!("#define {name} 1\n")));
    let maths = MATHS.split_whitespace().flat_map(|name| ["", "_F", "_H"].map(|suffix| format!("M_{name}{suffix}")));
    text.extend(
        FLOATS.split_whitespace().map(String::from).chain(maths).map(|name| format!("#define {name} {name}\n")),
    );
    text
}

pub(crate) struct Output {
    pub text: String,
    /// The log, if there were errors.
    pub errors: Option<String>,
}

pub(crate) fn run(session: &Session, text: String) -> Result<Output> {
    let fail = |reason: String| Error::Tool {
        tool: "the C preprocessor".into(),
        reason: format!("{reason}\ncl-embed reads kernels with the host's C compiler: install one, or name it in CC"),
    };
    let compiler = host_compiler(session).map_err(fail)?;
    // Not the compiler's own arguments: CFLAGS could define macros.
    let mut command = Command::new(compiler.path());
    command.envs(compiler.get_envs());
    let mut _folder = None;
    let input = if compiler.is_like_msvc() {
        let folder = _folder.insert(session.scratch().map_err(|error| fail(error.to_string()))?);
        let file = folder.path().join("program.c");
        std::fs::write(&file, text).map_err(Error::io(&file))?;
        command.current_dir(folder.path()).args([
            "/nologo",
            "/E",
            "/u",
            "/X",
            "/w",
            "/utf-8",
            "/Zc:preprocessor",
            "program.c",
        ]);
        if compiler.is_like_clang_cl() {
            // It takes /u and ignores it.
            command.args(["-Xclang", "-undef"]);
        }
        String::new()
    } else {
        command.args(["-E", "-x", "c", "-std=gnu99", "-undef", "-nostdinc", "-w", "-"]);
        text
    };
    let finished = Running::start(&mut command).and_then(|running| running.finish(input, session.time_limit()));
    let finished = finished.map_err(|error| fail(format!("{}: {error}", compiler.path().display())))?;
    Ok(Output {
        text: String::from_utf8_lossy(&finished.stdout).into(),
        errors: (!finished.status.success()).then_some(finished.stderr),
    })
}

fn host_compiler(session: &Session) -> Result<&'static cc::Tool, String> {
    static COMPILER: OnceLock<Result<cc::Tool, String>> = OnceLock::new();
    for name in ["CC", "HOST_CC"] {
        session.variable(name);
    }
    let find = || {
        let folder = session.scratch().map_err(|error| error.to_string())?;
        let mut build = cc::Build::new();
        build.host(HOST).target(HOST).opt_level(0).debug(false).out_dir(folder.path());
        build.cargo_metadata(false).cargo_warnings(false).emit_rerun_if_env_changed(false);
        build.try_get_compiler().map_err(|error| error.to_string())
    };
    COMPILER.get_or_init(find).as_ref().map_err(String::clone)
}

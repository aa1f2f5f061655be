//! How each vendor's devices differ from the reference device, as far as a kernel can tell.

/// One vendor's dialect of OpenCL C.
#[derive(Debug)]
pub struct Dialect {
    pub name: &'static str,
    /// How the names of its macros and built-in functions begin.
    pub prefixes: &'static [&'static str],
    /// What it defines beyond the reference device, as `NAME` or `NAME=value`.
    pub macros: &'static str,
    /// What makes clang take its built-in functions and its assembly.
    pub clang_arguments: &'static [&'static str],
}

/// The extension that adds vectors of 32 components. Without it, their names are the user's.
const WIDE_VECTORS: &str = "cl_qcom_extra_vector_types";

macro_rules! with_sub_groups {
    ($own:literal) => {
        concat!(
            "cl_khr_subgroups cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_subgroup_ballot \
             cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_non_uniform_arithmetic \
             cl_khr_subgroup_clustered_reduce __opencl_c_subgroups __opencl_subgroup_builtins cl_khr_depth_images ",
            $own
        )
    };
}

pub const DIALECTS: &[Dialect] = &[
    Dialect {
        name: "Intel",
        prefixes: &[
            "cl_intel_",
            "intel_",
            "__builtin_IB_",
            "__SPIR",
            "cl_khr_subgroup",
            "__opencl_c_subgroups",
            "cl_khr_depth_images",
        ],
        macros: with_sub_groups!(
            "cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long \
             cl_intel_required_subgroup_size cl_intel_subgroup_local_block_io cl_intel_printf \
             cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit \
             __opencl_c_integer_dot_product_input_4x8bit_packed __SPIR__ __SPIR64__"
        ),
        clang_arguments: &["--target=spir64"],
    },
    Dialect {
        name: "AMD",
        prefixes: &["cl_amd_", "amd_", "__AMD", "__amdgcn", "__gfx", "__builtin_amdgcn_"],
        macros: "cl_amd_media_ops cl_amd_media_ops2 cl_khr_subgroups __opencl_subgroup_builtins cl_khr_depth_images \
                 __AMD__ __AMDGCN__ __AMDGPU__ __gfx1030__ __AMDGCN_WAVEFRONT_SIZE=32 __OPENCL_VERSION__=200",
        clang_arguments: &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-nogpulib"],
    },
    Dialect {
        name: "NVIDIA",
        prefixes: &["cl_nv_", "__NV", "__nvvm_"],
        macros: "cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll __NV_CL_C_VERSION=120 __NVPTX__",
        clang_arguments: &["--target=nvptx64-nvidia-nvcl", "-fasm"],
    },
    Dialect {
        name: "Qualcomm",
        prefixes: &["cl_qcom_", "qcom_", "QCOM_"],
        macros: with_sub_groups!("cl_qcom_reqd_sub_group_size cl_qcom_subgroup_shuffle cl_qcom_dot_product8"),
        clang_arguments: &["--target=spir64"],
    },
    Dialect {
        name: "Arm",
        prefixes: &["cl_arm_", "arm_"],
        macros: with_sub_groups!(
            "cl_arm_printf cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8 \
             cl_arm_integer_dot_product_accumulate_int16 cl_arm_integer_dot_product_accumulate_saturate_int8"
        ),
        clang_arguments: &["--target=spir64"],
    },
    Dialect {
        name: "Apple",
        prefixes: &["__APPLE__", "cl_APPLE_"],
        macros: "__APPLE__ __OPENCL_VERSION__=120",
        clang_arguments: &["--target=spir64"],
    },
];

impl Dialect {
    /// Whether the name is one of this vendor's.
    pub fn owns(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Whether `text` may use vectors of 32 components, which this vendor has and clang lacks.
    pub fn has_wide_vectors(&self, text: &str) -> bool {
        self.owns(WIDE_VECTORS) && text.contains(WIDE_VECTORS)
    }
}

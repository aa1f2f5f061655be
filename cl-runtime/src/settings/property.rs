//! The numeric device properties that a kernel can take as macros.

use super::SettingError;
use crate::{Error, Result};
use opencl3::device::{self as cl, Device};

/// A numeric `clGetDeviceInfo` property.
#[derive(Debug)]
pub struct Property {
    /// Its name in the specification, which is also the macro's.
    pub name: &'static str,
    query: u32,
    /// The value that the build-time check uses.
    pub reference: u64,
}

macro_rules! properties {
    ($($name:ident $reference:expr,)*) => {
        &[$(Property { name: stringify!($name), query: cl::$name, reference: $reference }),*]
    };
}

const PROPERTIES: &[Property] = properties![
    CL_DEVICE_TYPE 4,
    CL_DEVICE_VENDOR_ID 0,
    CL_DEVICE_MAX_COMPUTE_UNITS 8,
    CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS 3,
    CL_DEVICE_MAX_WORK_GROUP_SIZE 256,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR 4,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT 4,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT 4,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG 4,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT 4,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE 4,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF 4,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR 4,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT 4,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT 4,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG 4,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT 4,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE 4,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF 4,
    CL_DEVICE_MAX_CLOCK_FREQUENCY 1000,
    CL_DEVICE_ADDRESS_BITS 64,
    CL_DEVICE_MAX_READ_IMAGE_ARGS 128,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS 8,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS 8,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE 1 << 28,
    CL_DEVICE_IMAGE2D_MAX_WIDTH 8192,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT 8192,
    CL_DEVICE_IMAGE3D_MAX_WIDTH 2048,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT 2048,
    CL_DEVICE_IMAGE3D_MAX_DEPTH 2048,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE 65536,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE 2048,
    CL_DEVICE_IMAGE_PITCH_ALIGNMENT 4,
    CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT 4,
    CL_DEVICE_IMAGE_SUPPORT 1,
    CL_DEVICE_MAX_PARAMETER_SIZE 1024,
    CL_DEVICE_MAX_SAMPLERS 16,
    CL_DEVICE_MEM_BASE_ADDR_ALIGN 1024,
    CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE 128,
    CL_DEVICE_SINGLE_FP_CONFIG 0x3f,
    CL_DEVICE_DOUBLE_FP_CONFIG 0x3f,
    CL_DEVICE_HALF_FP_CONFIG 0x3f,
    CL_DEVICE_GLOBAL_MEM_CACHE_TYPE 2,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE 64,
    CL_DEVICE_GLOBAL_MEM_CACHE_SIZE 1 << 20,
    CL_DEVICE_GLOBAL_MEM_SIZE 1 << 30,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE 65536,
    CL_DEVICE_MAX_CONSTANT_ARGS 8,
    CL_DEVICE_LOCAL_MEM_TYPE 1,
    CL_DEVICE_LOCAL_MEM_SIZE 32768,
    CL_DEVICE_ERROR_CORRECTION_SUPPORT 0,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION 1,
    CL_DEVICE_ENDIAN_LITTLE 1,
    CL_DEVICE_AVAILABLE 1,
    CL_DEVICE_COMPILER_AVAILABLE 1,
    CL_DEVICE_LINKER_AVAILABLE 1,
    CL_DEVICE_EXECUTION_CAPABILITIES 1,
    CL_DEVICE_QUEUE_ON_HOST_PROPERTIES 2,
    CL_DEVICE_HOST_UNIFIED_MEMORY 0,
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES 0,
    CL_DEVICE_PARTITION_AFFINITY_DOMAIN 0,
    CL_DEVICE_PREFERRED_INTEROP_USER_SYNC 1,
    CL_DEVICE_PRINTF_BUFFER_SIZE 1 << 20,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE 65536,
    CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE 65536,
    CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES 3,
    CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE 16384,
    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE 262144,
    CL_DEVICE_MAX_ON_DEVICE_QUEUES 1,
    CL_DEVICE_MAX_ON_DEVICE_EVENTS 1024,
    CL_DEVICE_SVM_CAPABILITIES 1,
    CL_DEVICE_MAX_PIPE_ARGS 16,
    CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS 1,
    CL_DEVICE_PIPE_MAX_PACKET_SIZE 1024,
    CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT 64,
    CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT 64,
    CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT 64,
    CL_DEVICE_MAX_NUM_SUB_GROUPS 8,
    CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS 0,
    CL_DEVICE_NUMERIC_VERSION 3 << 22,
    CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES 0x11,
    CL_DEVICE_ATOMIC_FENCE_CAPABILITIES 0x13,
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT 0,
    CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE 32,
    CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT 0,
    CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT 0,
    CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES 0,
    CL_DEVICE_PIPE_SUPPORT 0,
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV 7,
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV 0,
    CL_DEVICE_REGISTERS_PER_BLOCK_NV 65536,
    CL_DEVICE_WARP_SIZE_NV 32,
    CL_DEVICE_WAVEFRONT_WIDTH_AMD 64,
    CL_DEVICE_LOCAL_MEM_BANKS_AMD 32,
];

impl Property {
    /// Every property.
    pub const ALL: &[Self] = PROPERTIES;

    /// Finds a property by its name in the specification.
    pub fn named(name: &str) -> Result<&'static Self, SettingError> {
        let found = PROPERTIES.iter().find(|property| property.name == name);
        found.ok_or_else(|| SettingError::Property(name.into()))
    }

    /// Whether this is the size of local memory.
    pub fn is_local_memory_size(&self) -> bool {
        self.query == cl::CL_DEVICE_LOCAL_MEM_SIZE
    }

    /// Asks a device.
    pub fn read(&self, device: Device) -> Result<u64> {
        let bytes = device.get_data(self.query).unwrap_or_default();
        let value = match bytes.len() {
            4 => bytemuck::pod_read_unaligned::<u32>(&bytes).into(),
            8 => bytemuck::pod_read_unaligned::<u64>(&bytes),
            _ => {
                let (device, property) = (device.name()?, self.name.into());
                return Err(Error::MissingProperty { device, property });
            }
        };
        if self.is_local_memory_size() && (value == 0 || device.local_mem_type()? == cl::CL_NONE) {
            return Err(Error::NoLocalMemory { device: device.name()? });
        }
        Ok(value)
    }
}

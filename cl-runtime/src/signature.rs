//! A kernel's parameters, carried along because drivers do not report them for binaries.

use std::any::TypeId;

/// One kernel.
#[derive(Debug)]
pub struct Signature {
    /// Its name.
    pub name: &'static str,
    /// Its parameters.
    pub parameters: &'static [Parameter],
}

/// One parameter.
#[derive(Debug)]
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    /// Its type, in OpenCL C.
    pub declaration: &'static str,
    /// What it takes.
    pub kind: ParameterKind,
}

/// Whether a kernel may write through a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// It only reads.
    Read,
    /// It may write.
    Write,
}

/// What a parameter takes.
#[derive(Clone, Copy, Debug)]
pub enum ParameterKind {
    /// A value.
    Value(Element),
    /// Global or constant memory.
    Pointer(Element, Access),
    /// Local memory.
    Local(Element),
    /// An image of this `cl_mem_object_type`.
    Image(u32, Access),
    /// A sampler.
    Sampler,
    /// A pipe.
    Pipe,
    /// A device-side queue.
    Queue,
}

/// The type of a value, or of what a pointer points to.
#[derive(Clone, Copy, Debug)]
pub enum Element {
    /// `void`, or a type whose layout is unknown.
    Any,
    /// An integer or a float, which only its own Rust type may stand for.
    Scalar(fn() -> TypeId),
    /// A vector, a half or an enum: this type of ours, or one of the user's of this size.
    Builtin(fn() -> TypeId, usize),
    /// A struct, union or array, for which the user has a type of this size.
    Aggregate(usize),
}

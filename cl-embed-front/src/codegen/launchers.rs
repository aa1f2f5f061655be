//! A method for each kernel, and a struct that gives its arguments by name.

use super::arguments::{KernelCode, MODULE, ParameterCode};
use cl_embed_core::format::{Access, ParameterKind as Kind};
use std::fmt::Write;

/// The library's `Typed` takes tuples of up to this many arguments.
const WIDEST_TUPLE: usize = 12;
pub(super) const CONTEXT: &str = "__context: &__cl_embed::opencl3::context::Context";

pub fn launchers(kernels: &[KernelCode]) -> String {
    let (methods, by_name): (String, String) =
        kernels.iter().enumerate().map(|(index, kernel)| launcher(kernel, index)).unzip();
    // The methods have a module of their own, where no constant can turn a parameter into a pattern.
    format!(
        r#"/// The loaded program, with a method for each kernel. It dereferences to the untyped program.
        #[derive(Clone, Debug)]
        pub struct Program {{ program: __cl_embed::Program }}
        mod __cl_launchers {{ use super::__cl_embed; impl super::Program {{ {methods} }} }}
        impl ::core::ops::Deref for Program {{
            type Target = __cl_embed::Program;
            fn deref(&self) -> &Self::Target {{ &self.program }}
        }}
        /// Loads the program on every device of a context. Each kernel is readied at its first use.
        pub fn load({CONTEXT}) -> __cl_embed::Result<Program> {{ load_with(__context, &__cl_embed::Options::new()) }}
        /// Like [`load`], with more defines and options.
        pub fn load_with({CONTEXT}, __options: &__cl_embed::Options) -> __cl_embed::Result<Program> {{
            ::core::result::Result::Ok(Program {{ program: EMBEDDED.load_with(__context, __options)? }})
        }}
        /// Each kernel's arguments as a struct, to give them by name.
        pub mod args {{ use super::__cl_embed; {by_name} }}"#
    )
    .replace(MODULE, "super")
}

/// What Rust code gives for a parameter.
pub(super) enum Accepts {
    /// Anything with this trait.
    Trait(String),
    /// This type, which may borrow for `'a`.
    Type(String),
}

impl Accepts {
    pub fn as_input(&self) -> String {
        match self {
            Self::Trait(bound) => format!("impl {bound} + 'a"),
            Self::Type(ty) => ty.clone(),
        }
    }
}

impl ParameterCode {
    /// With `element` as the type of the value or the elements.
    pub(super) fn accepting(&self, element: Option<&str>) -> Accepts {
        let (direction, reference) =
            if self.parameter.access == Access::Write { ("Out", "&'a mut") } else { ("In", "&'a") };
        Accepts::Type(match (self.parameter.kind, element) {
            (Kind::Pointer | Kind::PointerOfAnyWidth, Some(element)) => {
                return Accepts::Trait(format!("__cl_embed::{direction}<{element}>"));
            }
            (Kind::Pointer | Kind::PointerOfAnyWidth, None) => {
                return Accepts::Trait(format!("__cl_embed::Any{direction}"));
            }
            (Kind::Local, _) => format!("__cl_embed::Local<{}>", element.unwrap_or("::core::primitive::u8")),
            (Kind::Value | Kind::PackedValue, _) => element.unwrap_or("()").into(),
            (Kind::Image, _) => format!("{reference} __cl_embed::opencl3::memory::Image"),
            (Kind::Pipe, _) => "&'a __cl_embed::opencl3::memory::Pipe".into(),
            (Kind::Sampler, _) => "&'a __cl_embed::opencl3::memory::Sampler".into(),
            (Kind::Queue, _) => "&'a __cl_embed::opencl3::command_queue::CommandQueue".into(),
        })
    }

    fn accepts(&self) -> Accepts {
        let any_width = self.component.as_ref().map(|component| format!("__cl_embed::AnyWidth<{component}>"));
        self.accepting(any_width.as_ref().or(self.element.as_ref()).map(String::as_str))
    }

    /// As in OpenCL C.
    pub fn declared(&self) -> String {
        let spelled = &self.parameter.declaration;
        format!("{spelled}{}{}", if spelled.ends_with('*') { "" } else { " " }, self.parameter.name)
    }
}

impl KernelCode {
    pub(super) fn doc(&self) -> String {
        let declared: Vec<_> = self.parameters.iter().map(ParameterCode::declared).collect();
        format!("#[doc = {:?}]", format!("{}\n\n`kernel void {}({})`", self.comment, self.name, declared.join(", ")))
    }
}

/// The method and the struct. They spell out what they return, as `impl Trait` takes rustc twice as long to check.
fn launcher(kernel: &KernelCode, index: usize) -> (String, String) {
    let [mut generics, mut bounds, mut inputs, mut fields, mut from_fields] = [const { String::new() }; 5];
    let (mut types, mut values) = (Vec::new(), Vec::new());
    for (position, code) in kernel.parameters.iter().enumerate() {
        let (name, ty) = match code.accepts() {
            Accepts::Trait(bound) => {
                let _ = (write!(generics, "__A{position},"), write!(bounds, "__A{position}: {bound} + 'a,"));
                (&code.rust_name, format!("__A{position}"))
            }
            Accepts::Type(ty) => (&code.rust_name, ty),
        };
        let _ = (
            write!(inputs, "{name}: {ty},"),
            write!(fields, "#[doc = {:?}] pub {name}: {ty},", format!("`{}`", code.declared())),
            write!(from_fields, "self.{name},"),
        );
        // A type of the user's own need only be `Pod`.
        let is_wrapped =
            matches!(code.parameter.kind, Kind::Value | Kind::PackedValue) && !ty.starts_with("::core::primitive");
        values.push(if is_wrapped { format!("__cl_embed::Value({name})") } else { name.clone() });
        types.push(if is_wrapped { format!("__cl_embed::Value<{ty}>") } else { ty });
    }
    let launch = format!("__cl_embed::Launch<'a, {}>", grouped(&types, ['<', '>']));
    let (doc, name, arguments) = (kernel.doc(), &kernel.method, grouped(&values, ['(', ')']));
    let lifetime = if inputs.contains("&'a ") { "'a," } else { "" };
    let method = format!(
        "{doc} #[inline] pub fn {name}<'a, {bounds}>(&'a self, {inputs}) -> {launch} {{ self.program.launch_declared({index}, {arguments}) }}"
    );
    let by_name = format!(
        "#[doc = \"The arguments of `{}`.\"] pub struct {name}<{lifetime}{generics}> {{ {fields} }}
        impl<'a, {bounds}> {name}<{lifetime}{generics}> {{
            /// Starts a launch with these arguments.
            #[inline]
            pub fn on(self, program: &'a super::Program) -> {launch} {{ super::Program::{name}(program, {from_fields}) }}
        }}",
        kernel.name
    );
    (method, by_name)
}

/// Types or values as the library's `Arguments`: a tuple, or else a balanced tree of them, which no recursion limit minds.
fn grouped(items: &[String], brackets @ [open, close]: [char; 2]) -> String {
    match items.len() {
        0 => "()".into(),
        1..=WIDEST_TUPLE => format!("__cl_embed::__private::Typed{open}({},){close}", items.join(",")),
        count => format!("({}, {})", grouped(&items[..count / 2], brackets), grouped(&items[count / 2..], brackets)),
    }
}

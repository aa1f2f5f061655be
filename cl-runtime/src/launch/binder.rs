//! Checks a launch's arguments and hands them to the driver.

use super::argument::Raw;
use super::{Argument, Described, LaunchError};
use crate::signature::Signature;
use smallvec::SmallVec;

/// The arguments of a [`Launch`](super::Launch).
pub trait Arguments {
    #[doc(hidden)]
    fn bind<S: Sink>(&self, binder: &mut Binder<'_, S>);
}

/// Arguments that the Rust compiler has checked, as nested pairs in the kernel's order.
#[derive(Debug)]
pub struct Typed<L>(pub L);

/// Arguments that are checked when the kernel is launched.
#[derive(Debug)]
pub struct Checked<'a, Earlier, A> {
    pub(super) earlier: Earlier,
    pub(super) name: Option<&'a str>,
    pub(super) argument: A,
}

impl Arguments for () {
    #[inline]
    fn bind<S: Sink>(&self, _: &mut Binder<'_, S>) {}
}

impl<A: Argument> Arguments for Typed<A> {
    #[inline]
    fn bind<S: Sink>(&self, binder: &mut Binder<'_, S>) {
        binder.typed(self.0.describe());
    }
}

// Generated code nests these as a balanced tree, which no recursion limit minds.
impl<Left: Arguments, Right: Arguments> Arguments for (Left, Right) {
    #[inline]
    fn bind<S: Sink>(&self, binder: &mut Binder<'_, S>) {
        self.0.bind(binder);
        self.1.bind(binder);
    }
}

impl<Earlier: Arguments, A: Argument> Arguments for Checked<'_, Earlier, A> {
    #[inline]
    fn bind<S: Sink>(&self, binder: &mut Binder<'_, S>) {
        self.earlier.bind(binder);
        binder.checked(self.name, self.argument.describe());
    }
}

impl Arguments for &[&dyn Argument] {
    fn bind<S: Sink>(&self, binder: &mut Binder<'_, S>) {
        self.iter().for_each(|argument| binder.checked(None, argument.describe()));
    }
}

/// Where arguments go once they are checked.
pub trait Sink {
    /// Takes one, or gives an OpenCL error code.
    fn accept(&mut self, index: usize, argument: &Described<'_>) -> Result<(), i32>;
}

/// Takes a launch's arguments one by one, and remembers the first problem.
pub struct Binder<'a, S> {
    sink: &'a mut S,
    signature: Option<&'static Signature>,
    expected: usize,
    given: usize,
    /// The index after that of the latest argument.
    next: usize,
    /// The indexes given so far, where names make repeats possible.
    taken: SmallVec<[u16; 32]>,
    local_memory: u64,
    problem: Option<LaunchError>,
}

impl<'a, S: Sink> Binder<'a, S> {
    /// Sends every argument to `sink`, and gives the bytes of local memory that they ask for.
    #[inline]
    pub(super) fn run(
        arguments: &impl Arguments,
        signature: Option<&'static Signature>,
        expected: usize,
        sink: &'a mut S,
    ) -> Result<u64, LaunchError> {
        let mut binder = Self {
            sink,
            signature,
            expected,
            given: 0,
            next: 0,
            taken: SmallVec::new(),
            local_memory: 0,
            problem: None,
        };
        arguments.bind(&mut binder);
        if binder.given != expected {
            return Err(LaunchError::ArgumentCount { expected, given: binder.given });
        }
        binder.problem.map_or(Ok(binder.local_memory), Err)
    }

    #[inline]
    fn typed(&mut self, argument: Described<'_>) {
        // An image's shape is not part of its Rust type.
        if matches!(argument.raw, Raw::Image(_)) {
            return self.checked(None, argument);
        }
        self.send(self.next, &argument);
        self.next += 1;
        self.given += 1;
    }

    #[inline]
    fn checked(&mut self, name: Option<&str>, argument: Described<'_>) {
        self.given += 1;
        match self.place(name, &argument) {
            Ok(index) => {
                self.taken.push(index as u16);
                self.next = index + 1;
                self.send(index, &argument);
            }
            Err(problem) => drop(self.problem.get_or_insert(problem)),
        }
    }

    #[inline]
    fn place(&self, name: Option<&str>, argument: &Described<'_>) -> Result<usize, LaunchError> {
        let parameters = self.signature.map_or(&[][..], |signature| signature.parameters);
        let index = match name {
            None => self.next,
            Some(name) => (parameters.iter().position(|parameter| parameter.name == name))
                .ok_or_else(|| LaunchError::UnknownArgument { name: name.into() })?,
        };
        if index >= self.expected {
            return Err(LaunchError::ArgumentCount { expected: self.expected, given: index + 1 });
        }
        if self.taken.contains(&(index as u16)) {
            return Err(LaunchError::RepeatedArgument { index });
        }
        match parameters.get(index) {
            Some(parameter) if !argument.suits(parameter.kind) => Err(LaunchError::ArgumentType {
                name: parameter.name,
                declaration: parameter.declaration,
                given: argument.to_string(),
            }),
            _ => Ok(index),
        }
    }

    #[inline]
    fn send(&mut self, index: usize, argument: &Described<'_>) {
        if let Raw::Local(bytes) = argument.raw {
            self.local_memory = self.local_memory.saturating_add(bytes as u64);
        }
        if let Err(code) = self.sink.accept(index, argument) {
            self.problem.get_or_insert(LaunchError::ArgumentRefused { index, code });
        }
    }
}

//! Checks a launch's arguments and hands them to the driver.

use super::argument::{Argument, Described, Expected, Raw};
use crate::error::LaunchError;
use cl_embed_core::format::ParameterKind;
use smallvec::SmallVec;

/// The arguments of a [`Launch`](super::Launch). Only cl-embed can implement it.
pub trait Arguments {
    #[doc(hidden)]
    fn bind<S: Sink>(&self, binder: &mut Binder<'_, S>);
}

/// Arguments that the Rust compiler has checked, as a tuple in the kernel's order.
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

macro_rules! typed_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Argument, $($rest: Argument),*> Arguments for Typed<($first, $($rest),*)> {
            #[inline]
            #[allow(non_snake_case, reason = "each value is named after its type")]
            fn bind<S: Sink>(&self, binder: &mut Binder<'_, S>) {
                let ($first, $($rest),*) = &self.0;
                binder.typed($first.describe());
                $(binder.typed($rest.describe());)*
            }
        }
        typed_tuples!($($rest)*);
    };
}

typed_tuples!(A B C D E F G H I J K L);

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

/// What is left to check once the arguments are set.
#[derive(Default)]
pub(super) struct Demands {
    pub local_memory: u64,
    /// Each pointer of any width that is not aligned for every width, with its address.
    pub doubtful_addresses: Vec<(usize, usize)>,
}

/// Takes a launch's arguments one by one, and remembers the first problem.
pub struct Binder<'a, S> {
    sink: &'a mut S,
    parameters: &'a [Expected],
    expected: usize,
    given: usize,
    /// The index after that of the latest argument.
    next: usize,
    /// The indexes given so far, once a name has made repeats possible.
    taken: SmallVec<[u16; 32]>,
    demands: Demands,
    problem: Option<LaunchError>,
}

impl<'a, S: Sink> Binder<'a, S> {
    #[inline]
    fn new(parameters: &'a [Expected], expected: usize, sink: &'a mut S) -> Self {
        Self {
            sink,
            parameters,
            expected,
            given: 0,
            next: 0,
            taken: SmallVec::new(),
            demands: Demands::default(),
            problem: None,
        }
    }

    /// Sends every argument to `sink`. A kernel with no interface has no `parameters`.
    #[inline]
    pub(super) fn run(
        arguments: &impl Arguments,
        parameters: &'a [Expected],
        expected: usize,
        sink: &'a mut S,
    ) -> Result<Demands, LaunchError> {
        let mut binder = Self::new(parameters, expected, sink);
        arguments.bind(&mut binder);
        if binder.given != expected {
            return Err(LaunchError::ArgumentCount { expected, given: binder.given });
        }
        binder.problem.map_or(Ok(binder.demands), Err)
    }

    /// Sends one argument, for the parameter at `index`.
    pub(super) fn run_one(
        index: usize,
        argument: Described<'_>,
        parameters: &'a [Expected],
        expected: usize,
        sink: &'a mut S,
    ) -> Result<Demands, LaunchError> {
        let mut binder = Self { next: index, ..Self::new(parameters, expected, sink) };
        binder.checked(None, argument);
        binder.problem.map_or(Ok(binder.demands), Err)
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
        let index = if name.is_none() && self.taken.is_empty() { Some(self.next) } else { self.place(name) };
        let Some(index) = index else { return };
        if index < self.expected && self.parameters.get(index).is_none_or(|expected| argument.suits(expected)) {
            self.next = index + 1;
            self.send(index, &argument);
        } else {
            self.problem.get_or_insert(misfit(index, &argument, self.parameters, self.expected));
        }
    }

    /// The index of an argument that has a name, or follows one that has.
    fn place(&mut self, name: Option<&str>) -> Option<usize> {
        if self.taken.is_empty() {
            self.taken.extend(0..self.next as u16);
        }
        let position = |name| self.parameters.iter().position(|expected| expected.parameter.name == name);
        let problem = match name.map_or(Some(self.next), position) {
            None => LaunchError::UnknownArgument { name: name.unwrap_or_default().into() },
            Some(index) if self.taken.contains(&(index as u16)) => LaunchError::RepeatedArgument { index },
            Some(index) => {
                self.taken.push(index as u16);
                return Some(index);
            }
        };
        self.problem.get_or_insert(problem);
        None
    }

    #[inline]
    fn send(&mut self, index: usize, argument: &Described<'_>) {
        if let Raw::Local(bytes) = argument.raw {
            self.demands.local_memory = self.demands.local_memory.saturating_add(bytes as u64);
        } else if self
            .parameters
            .get(index)
            .is_some_and(|expected| expected.parameter.kind == ParameterKind::PointerOfAnyWidth)
        {
            const WIDEST: usize = 128;
            let address = argument.host_address();
            self.demands.doubtful_addresses.extend((!address.is_multiple_of(WIDEST)).then_some((index, address)));
        }
        if let Err(code) = self.sink.accept(index, argument) {
            self.problem.get_or_insert(LaunchError::ArgumentRefused { index, code });
        }
    }
}

#[cold]
fn misfit(index: usize, argument: &Described<'_>, parameters: &[Expected], expected: usize) -> LaunchError {
    match parameters.get(index) {
        Some(Expected { parameter, .. }) => LaunchError::ArgumentType {
            name: parameter.name.clone(),
            declaration: parameter.declaration.clone(),
            given: argument.to_string(),
        },
        None => LaunchError::ArgumentCount { expected, given: index + 1 },
    }
}

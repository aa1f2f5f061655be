//! Which names a device or a load-time define can change.

use crate::host::preprocessor::packing_may_use_macros;
use crate::parse::{Interface, Type};
use crate::reference::{MATHS, is_devices_name};
use cl_embed_core::scan::{self, Token, TokenKind};
use cl_embed_core::settings::Settings;
use cl_embed_core::source::{Expansion, Item, Outline, PACKING};
use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Whether a word means the same on every device, and is not a type.
fn is_fixed(word: &str) -> bool {
    matches!(word.strip_prefix("__").unwrap_or(word), "constant" | "global" | "local" | "private")
        || matches!(
            word,
            "typedef"
                | "kernel"
                | "__kernel"
                | "struct"
                | "union"
                | "enum"
                | "const"
                | "volatile"
                | "static"
                | "signed"
                | "unsigned"
        )
        || matches!(word, "sizeof" | "__attribute__" | "aligned" | "packed" | "ext_vector_type")
}

/// Stands among inputs for any that are not listed, as where a name is pasted together.
pub const ANYTHING: &str = "##";
/// Any use of it may change how later structs are packed.
const PRAGMA: &str = "_Pragma";
/// Listing more could take time that grows with the square of the source.
const MOST_INPUTS: usize = 16;

/// What is used, and whether a conditional tests it, where even a name that nothing defines counts.
type Use<'a> = (Used<'a>, bool);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Used<'a> {
    Name(&'a str),
    /// An index into the outline, which all the names that it declares share.
    Item(usize),
    /// Every item that may declare names that it pastes together.
    Pasting,
}

/// A program's macros and declarations, on every branch.
pub struct Dependence<'a> {
    outline: Outline<'a>,
    declarations: HashMap<&'a str, Vec<usize>>,
    /// Where the names are declared that only macros spell out.
    hidden: HashMap<&'a str, Vec<Used<'a>>>,
    /// The macros that are defined or undefined, on every branch, before anything asks about them.
    settled: HashSet<String>,
    expansion: &'a Expansion,
    settings: &'a Settings,
    known: RefCell<HashMap<Use<'a>, BTreeSet<&'a str>>>,
}

/// A parameter's declaration as the source has it.
pub struct Written {
    /// Everything before its name.
    pub declaration: String,
    /// The name that stands for its type or its elements' type, if there is just one.
    pub type_name: Option<String>,
    /// Whether a define can change that type.
    pub follows_a_define: bool,
}

impl<'a> Dependence<'a> {
    pub fn new(expansion: &'a Expansion, settings: &'a Settings, interface: &'a Interface) -> Self {
        let outline = Outline::new(&expansion.text);
        let mut declarations = HashMap::<_, Vec<_>>::new();
        for (index, item) in outline.items.iter().enumerate() {
            item.names().into_iter().for_each(|name| declarations.entry(name).or_default().push(index));
        }
        let unseen = interface.names.iter().map(String::as_str).filter(|name| !declarations.contains_key(name));
        let mut hidden: HashMap<_, _> = unseen.map(|name| (name, Vec::new())).collect();
        let (mut pastes, has_pragmas) = (false, expansion.text.contains(PRAGMA));
        hidden.extend(has_pragmas.then(|| (PRAGMA, Vec::new())));
        for (index, item) in outline.items.iter().enumerate() {
            if hidden.is_empty() {
                break;
            }
            let reach = outline.through_macros(declaring(item).iter().map(|token| token.text).collect());
            pastes |= reach.words.contains(ANYTHING);
            for word in reach.words {
                hidden.get_mut(word).into_iter().for_each(|places| places.push(Used::Item(index)));
            }
        }
        hidden
            .iter_mut()
            .filter(|(name, _)| pastes && **name != PRAGMA)
            .for_each(|(_, places)| places.push(Used::Pasting));
        hidden.entry(PRAGMA).or_default();
        Self {
            outline,
            declarations,
            hidden,
            settled: settled_macros(expansion),
            expansion,
            settings,
            known: RefCell::default(),
        }
    }

    /// The defines and the device's macros that can change what `names` mean.
    pub fn inputs(&self, names: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let (roots, mut known): (Vec<_>, _) =
            (names.into_iter().map(|name| (Used::Name(name), false)).collect(), self.known.borrow_mut());
        // Each use is looked at once in all, and then hands its inputs on to those that lead to it.
        let (mut waiting, mut users, mut changed) = (roots.clone(), HashMap::<_, Vec<_>>::new(), Vec::new());
        while let Some(used) = waiting.pop() {
            if let Entry::Vacant(entry) = known.entry(used) {
                let (own, next) = self.step(used);
                entry.insert(own);
                next.iter().for_each(|next| users.entry(*next).or_default().push(used));
                changed.extend(&next);
                waiting.extend(next);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        while let Some(used) = changed.pop() {
            let inputs = known[&used].clone();
            for user in users.get(&used).into_iter().flatten().filter(|_| !inputs.is_empty()) {
                if let Some(theirs) =
                    known.get_mut(user).filter(|theirs| theirs.len() <= MOST_INPUTS && !theirs.is_superset(&inputs))
                {
                    theirs.extend(&inputs);
                    theirs.extend((theirs.len() > MOST_INPUTS).then_some(ANYTHING));
                    changed.push(*user);
                }
            }
        }
        roots.iter().flat_map(|root| &known[root]).copied().collect()
    }

    /// The inputs that a use is by itself, and the uses that it leads to.
    fn step(&self, (used, is_tested): Use<'a>) -> (BTreeSet<&'a str>, Vec<Use<'a>>) {
        let (mut inputs, mut next) = (BTreeSet::new(), Vec::new());
        let mut follow = |tokens: &[Token<'a>], conditions: &[&'a str], own: &str| {
            let tested =
                conditions.iter().filter(|word| **word == own || !self.expansion.include_guards.contains(**word));
            next.extend(tested.map(|word| (Used::Name(word), true)));
            for token in tokens {
                next.extend((token.kind == TokenKind::Word).then_some((Used::Name(token.text), is_tested)));
                // A pasted name could be any of the defines, or depend on any.
                inputs.extend((token.text == ANYTHING || hides_a_packing(token)).then_some(ANYTHING));
            }
        };
        match used {
            Used::Pasting => _ = inputs.insert(ANYTHING),
            Used::Item(index) => {
                follow(declaring(&self.outline.items[index]), &self.outline.items[index].conditions, "")
            }
            Used::Name("struct" | "union") if !is_tested => {
                next.extend([PACKING, PRAGMA].map(|name| (Used::Name(name), false)))
            }
            Used::Name(name) => {
                let macros = self.outline.macros.get(name).map_or(&[][..], Vec::as_slice);
                macros.iter().for_each(|own| follow(&own.body, &own.conditions, name));
                let items = self.declarations.get(name).into_iter().flatten().map(|&index| Used::Item(index));
                next.extend(
                    items.chain(self.hidden.get(name).into_iter().flatten().copied()).map(|used| (used, is_tested)),
                );
                let is_foreign =
                    macros.is_empty() && !self.declarations.contains_key(name) && !self.hidden.contains_key(name);
                if self.is_users(name)
                    || is_foreign && varies_by_device(name)
                    || is_tested && !self.settled.contains(name) && (is_foreign || !macros.is_empty())
                {
                    inputs.insert(name);
                }
            }
        }
        next.dedup();
        (inputs, next)
    }

    /// Whether an input is a define of build.rs, or one that the source has a default for.
    pub fn is_users(&self, input: &str) -> bool {
        let macros = self.outline.macros.get(input).map_or(&[][..], Vec::as_slice);
        self.settings.defines.contains_key(input) || macros.iter().any(|own| own.conditions.contains(&input))
    }

    /// Whether `name` is a macro that is exactly what a define gives it, wherever one does.
    pub fn is_plain_define(&self, name: &str) -> bool {
        let macros = self.outline.macros.get(name).map_or(&[][..], Vec::as_slice);
        let own = macros.iter().skip(usize::from(self.settings.defines.contains_key(name)));
        !macros.is_empty()
            && own.into_iter().all(|definition| definition.conditions.contains(&name) && !definition.body.is_empty())
    }

    /// Whether a conditional can leave the kernel out, or put another in its place.
    pub fn is_conditional(&self, kernel: &str) -> bool {
        let items = self.declarations.get(kernel).into_iter().flatten().map(|&index| &self.outline.items[index]);
        items.flat_map(|item| &item.conditions).any(|word| !self.expansion.include_guards.contains(*word))
    }

    /// How a kernel's parameter is written, unless a macro or a conditional hides that.
    pub fn written(&self, kernel: &str, parameter: &str) -> Option<Written> {
        let mut items = self.declarations.get(kernel)?.iter().map(|&index| &self.outline.items[index]);
        let tokens = tokens_before(items.rfind(|item| item.body.is_some())?, kernel, parameter)?;
        let text = &self.outline.text[tokens.first()?.start..tokens.last()?.end()];
        let is_qualifier = |word: &str| word.contains("restrict") || is_fixed(word);
        let words = tokens.iter().filter(|token| token.kind == TokenKind::Word && !is_qualifier(token.text));
        let words: Vec<_> = words.map(|token| token.text).filter(|word| Type::builtin(word).is_none()).collect();
        let is_define = |input: &str| match self.outline.macros.contains_key(input) {
            true => self.is_users(input),
            false => input != ANYTHING,
        };
        let follows_a_define = (self.inputs(words.iter().copied()).iter())
            .any(|input| is_define(input) && (!is_devices_name(input) || self.settings.defines.contains_key(*input)));
        let type_name = words.first().filter(|_| words.len() == 1).map(|word| word.to_string());
        (!text.contains('#')).then(|| Written { declaration: text.replace('\n', " "), type_name, follows_a_define })
    }
}

/// Whether it is the text of a `_Pragma` that may take its packing from a macro, which only a device expands.
fn hides_a_packing(token: &Token<'_>) -> bool {
    token.text.strip_prefix("\"pack").is_some_and(packing_may_use_macros)
}

fn settled_macros(expansion: &Expansion) -> HashSet<String> {
    let directives = scan::directives(&expansion.text);
    // For each open conditional, whether it is only an include guard.
    let (mut open, mut mentioned, mut settled) = (Vec::new(), HashSet::new(), HashSet::new());
    for directive in &directives {
        if let Some(name) = directive.macro_name().filter(|name| !mentioned.contains(name) && !open.contains(&false)) {
            settled.insert(name.into());
        } else if directive.opens_conditional() {
            open.push(scan::identifiers(&directive.rest).any(|word| expansion.include_guards.contains(word)));
        } else if directive.name == "endif" {
            open.pop();
        }
        if directive.opens_conditional() || directive.switches_branch() {
            mentioned.extend(scan::identifiers(&directive.rest));
        }
    }
    settled
}

/// The tokens that can declare a constant or a type. A macro that needs no `;` becomes the start of the next function.
fn declaring<'i, 'a>(item: &'i Item<'a>) -> &'i [Token<'a>] {
    let function = item.head.iter().position(|token| item.body.is_some() && Some(token.text) == item.function);
    &item.head[..function.unwrap_or(item.head.len())]
}

/// The tokens from the start of a parameter to its name.
fn tokens_before<'i, 'a>(item: &'i Item<'a>, kernel: &str, parameter: &str) -> Option<&'i [Token<'a>]> {
    let list = &item.head[item.head.iter().position(|token| token.text == kernel)? + 1..];
    let (mut depth, mut start) = (0, 1);
    for (position, pair) in list.windows(2).enumerate() {
        depth += i32::from(pair[0].text == "(") - i32::from(pair[0].text == ")");
        match pair[0].text {
            "," if depth == 1 => start = position + 1,
            name if depth == 1 && name == parameter && matches!(pair[1].text, "," | ")") => {
                return list.get(start..position);
            }
            _ => {}
        }
    }
    None
}

/// Whether a name that the source does not define has a meaning that each device decides.
pub fn varies_by_device(name: &str) -> bool {
    let is_maths =
        || MATHS.iter().any(|(constant, _)| name.strip_prefix("M_").is_some_and(|rest| rest.starts_with(constant)));
    match Type::builtin(name) {
        Some(Type::Scalar(scalar)) => scalar.is_device_sized(),
        Some(_) => false,
        None => (is_devices_name(name) || name.starts_with("CLK_")) && !is_maths() && !is_fixed(name),
    }
}

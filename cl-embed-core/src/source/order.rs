//! Two parameters of one type can change places, which no redeclaration shows.

use super::outline::Outline;
use super::recipe::{Guards, KernelGuard, Rejection};
use std::collections::HashMap;

/// Gives a kernel's parameters as a compiler saw them, none if it has no such kernel, or why it cannot tell.
pub type NameSource<'a> = &'a mut dyn FnMut(&KernelGuard) -> Result<Vec<String>, String>;

impl Guards {
    /// The kernels whose text leaves doubt about the order of their parameters.
    pub fn doubtful(&self, outline: &Outline<'_>) -> Vec<&KernelGuard> {
        let fixed = outline.fixed_heads();
        let is_fixed = |guard: &KernelGuard| fixed.get(&*guard.name).is_some_and(|names| guard.parameters == *names);
        self.kernels.iter().filter(|guard| guard.parameters.len() > 1 && !is_fixed(guard)).collect()
    }

    /// Fails if a parameter is not where the bindings have it. `names_of` is asked only about [`doubtful`](Self::doubtful) kernels.
    pub fn require_order(&self, outline: &Outline<'_>, names_of: NameSource<'_>) -> Result<(), Rejection> {
        for guard in self.doubtful(outline) {
            let fail = |log| Rejection::Interface { kernels: vec![guard.name.clone()], log };
            for (index, (found, expected)) in names_of(guard).map_err(fail)?.iter().zip(&guard.parameters).enumerate() {
                if found != expected && guard.parameters.contains(found) {
                    return Err(fail(format!("argument {index} is `{found}` here, but `{expected}` in the bindings")));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Outline<'a> {
    /// Whether a conditional chooses among the parameters of some kernel.
    pub fn has_conditional_parameters(&self) -> bool {
        let mut lists = HashMap::new();
        self.kernels().any(|item| {
            let head = &self.text[item.span.start..item.body.as_ref().map_or(item.span.end, |body| body.start)];
            let mut list = item.head_words();
            list.drain(..list.iter().position(|word| Some(*word) == item.function).unwrap_or(list.len()));
            head.split_once(item.function.unwrap_or("(")).is_some_and(|(_, list)| list.contains('#'))
                || *lists.entry(item.function.unwrap_or_default()).or_insert(list.clone()) != list
        })
    }

    /// Whether a conditional, or a macro that `is_define`, has a say in the order of a kernel's parameters.
    pub fn can_reorder(&self, guard: &KernelGuard, is_define: &dyn Fn(&str) -> bool) -> bool {
        let heads = self.items.iter().filter(|item| item.function.is_none_or(|name| name == guard.name));
        let reached = self.through_macros(heads.map(|item| item.head_words()).collect::<Vec<_>>().concat());
        let chooses = |name: &&'a str| {
            let Some(definitions) = self.macros.get(name).filter(|own| own.len() > 1 || is_define(name)) else {
                return false;
            };
            let spelled = self.through_macros(vec![name]);
            definitions.iter().any(|own| own.is_function) || guard.parameters.iter().any(|own| spelled.can_name(own))
        };
        let has_branch =
            self.items.iter().any(|item| item.function == Some(&guard.name) && !item.conditions.is_empty());
        self.has_conditional_parameters() || has_branch && self.hides_kernels() || reached.words.iter().any(chooses)
    }

    /// The parameters' names of each function whose head no conditional or macro can change.
    fn fixed_heads(&self) -> HashMap<&'a str, Vec<&'a str>> {
        // On another branch, a macro may make the same kernel.
        let hides_kernels = self.hides_kernels();
        let fixed = self.bodies().into_iter().filter_map(|(name, items)| {
            let [item] = items[..] else { return None };
            if hides_kernels && !item.conditions.is_empty() {
                return None;
            }
            Some((name, self.parameters_of(item)?))
        });
        fixed.filter(|_| self.is_exact).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_head_that_is_written_out_once_is_fixed() {
        let text = "#define REAL float\n#define NAME n\n#define LIST(a, b) int a, int b\n\
            kernel void plain(global REAL *a,\n int b) {}\n\
            #ifdef A\nkernel void branch(int a, int b) {}\n#else\nkernel void branch(int b, int a) {}\n#endif\n\
            kernel void split(\n#if A\nint a,\n#endif\nint b) {}\n\
            kernel void declared(int a, int b);\nkernel void renamed(int a, int NAME) {}\nkernel void NAME(int a) {}\n\
            kernel void listed(LIST(a, b)) {}\n";
        let remade =
            "#define MAKE kernel void k(int b, int a) {}\n#if A\nkernel void k(int a, int b) {}\n#else\nMAKE\n#endif\n";
        assert!(Outline::new(remade).fixed_heads().is_empty());
        let branching_body = "kernel void k(int a, int b) {\n#if A\n#endif\n}\n";
        assert_eq!(Outline::new(branching_body).fixed_heads()["k"], ["a", "b"]);
        let heads = Outline::new(text).fixed_heads();
        assert_eq!(
            heads.iter().filter(|(_, names)| **names == ["a", "b"]).map(|(name, _)| *name).collect::<Vec<_>>(),
            ["plain"]
        );
    }

    #[test]
    fn only_a_choice_that_concerns_the_names_can_reorder_them() {
        let parameters = vec!["a".into(), "b".into()];
        let guard = KernelGuard {
            name: "k".into(),
            parameters,
            text: String::new(),
            text_of_any_width: None,
            types: Default::default(),
        };
        let either = |first: &str, second: &str| format!("#if X\n#define {first}\n#else\n#define {second}\n#endif\n");
        for (macros, list, can_reorder) in [
            (either("T float", "T double"), "T a, T b", false),
            ("#define LIST int a, int b\n".into(), "LIST", false),
            ("#define GIVEN a\n".into(), "int GIVEN, int b", true),
            (either("LIST int a, int b", "LIST int b, int a"), "LIST", true),
            (either("TWO(x, y) x, y", "TWO(x, y) y, x"), "TWO(int a, int b)", true),
            (String::new(), "\n#if X\nint a, int b\n#else\nint b, int a\n#endif\n", true),
        ] {
            let text = format!("{macros}kernel void k({list}) {{}}\n");
            assert_eq!(Outline::new(&text).can_reorder(&guard, &|name| name == "GIVEN"), can_reorder, "{text}");
        }
    }
}

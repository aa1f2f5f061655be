//! Says which way was taken, and why no faster one.

use super::{State, Supply, WAYS};
use crate::error::Error;
use crate::load::blueprint::SourceText;
use crate::load::origin::Origin;
use crate::vendor::Need;
use cl_embed_core::format::Kind;
use cl_embed_core::select::{Reason, Way};
use cl_embed_core::sorted::SortedSet;
use cl_embed_core::workers::lock;

impl Supply {
    /// Gives the driver a binary if none has been tried yet, but compiles no source.
    pub fn origin(&self) -> &Origin {
        let mut state = lock(&self.state);
        if state.way.is_none() {
            let signatures = self.workshop.blueprint.signatures;
            let verdict = (state.cached == Some(Kind::Verdict)).then(|| state.keeper.whole_header().ok()).flatten();
            let noted = verdict.iter().flat_map(|header| &header.kernels).map(|note| note.name.as_str());
            let mut names = signatures
                .iter()
                .map(|signature| signature.0)
                .chain(noted)
                .filter(|name| !state.lacks.contains_key(*name));
            let kernel =
                if verdict.is_some() { names.find(|name| state.keeper.holds_kernel(name)) } else { names.next() };
            let _ = self.obtain(&mut state, Need { kernel, is_final: self.wants_final_code }, &WAYS[..3]);
        }
        let origin = self.describe(&state, state.way.or(self.workshop.can_compile().then_some(Way::Source)));
        self.origins.insert(&origin.to_string(), origin)
    }

    pub(super) fn describe(&self, state: &State, way: Option<Way>) -> Origin {
        let selection = std::cell::LazyCell::new(|| self.select(self.workshop.blueprint.binaries.iter()).1);
        let reason = |way: Way| {
            state.passed_over.get(&way).cloned().unwrap_or_else(|| match way {
                Way::EmbeddedBinary => selection.native.clone().err().unwrap_or(Reason::Sanitizing),
                Way::EmbeddedIl => selection.intermediate.clone().err().unwrap_or(Reason::Sanitizing),
                Way::DiskCache => state.keeper.cache.clone().err().unwrap_or(Reason::NotCached),
                _ if matches!(self.workshop.blueprint.source, SourceText::Omitted) => Reason::NoneEmbedded,
                _ => Reason::NoCompiler,
            })
        };
        Origin {
            way,
            passed_over: WAYS
                .into_iter()
                .take_while(|earlier| Some(*earlier) != way)
                .map(|way| (way, reason(way)))
                .collect(),
        }
    }

    pub(super) fn nothing_fits(&self, state: &State) -> Error {
        let holdings: SortedSet<_> =
            self.workshop.blueprint.binaries.iter().map(|binary| binary.header().to_string()).collect();
        let holdings = holdings.iter().cloned().collect();
        let (program, device) = (self.provenance().program.clone(), self.hardware().identity.to_string());
        Error::NothingFits { program, device, reasons: self.describe(state, None).reasons(), holdings }
    }
}

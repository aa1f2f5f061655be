//! Tries the ways onto one device, fastest first, when a kernel is first wanted.

mod binaries;
mod explanation;
mod source;

use super::blueprint::PackedBinary;
use super::keeper::Keeper;
use super::origin::Origin;
use super::piece::{Giver, Piece};
use super::workshop::Workshop;
use crate::append_only::AppendOnly;
use crate::error::{Error, Result};
use crate::vendor::{Hardware, Need};
use crate::watch::sanitizer;
use crate::{driver, env};
use cl_embed_core::format::{Header, KernelNote, Kind, Provenance};
use cl_embed_core::identity::Winner;
use cl_embed_core::select::{Reason, Selection, Wanted, Way, select};
use cl_embed_core::settings::{Options, Standard};
use cl_embed_core::sorted::SortedMap;
use cl_embed_core::workers::lock;
use opencl3::context::Context;
use opencl3::device::Device;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};

const WAYS: [Way; 4] = [Way::EmbeddedBinary, Way::DiskCache, Way::EmbeddedIl, Way::Source];

pub(crate) struct Supply {
    workshop: Arc<Workshop>,
    pub device: Device,
    shortlist: Vec<&'static PackedBinary>,
    /// Whether every kernel must start on final code.
    pub wants_final_code: bool,
    pub skips_cache: bool,
    state: Mutex<State>,
    whole: OnceLock<Arc<Piece>>,
    origins: AppendOnly<Origin>,
}

struct State {
    keeper: Keeper,
    /// The shortlist's headers and the choice among them.
    selected: Option<Arc<(Vec<Header>, Selection)>>,
    /// The kind of the cache's entry for the whole program, if there was one at the load.
    cached: Option<Kind>,
    /// The kernels that the device cannot have, each with the feature that it needs.
    lacks: SortedMap<String, String>,
    pieces: Vec<Arc<Piece>>,
    refused: Vec<(Giver, Reason)>,
    /// Why each way was last passed over, where the executable alone does not say.
    passed_over: SortedMap<Way, Reason>,
    way: Option<Way>,
}

impl State {
    fn learn(&mut self, notes: &[KernelNote]) {
        self.lacks.extend(notes.iter().filter_map(|note| Some((note.name.clone(), note.lacks.clone()?))));
    }
}

impl Supply {
    /// Fails if no binary fits, and the device cannot build the source or rejects it.
    pub(super) fn new(workshop: Arc<Workshop>, device: Device, options: &Options) -> Result<Self> {
        let (request, keeper) = (&workshop.request, Keeper::new(workshop.clone(), options));
        let is_fresh = workshop.can_compile() && (keeper.is_capturing() || sanitizer::is_on());
        let shortlist =
            if is_fresh { Vec::new() } else { workshop.blueprint.shortlist(request.keys, &request.hardware.identity) };
        let state = State {
            keeper,
            selected: None,
            cached: None,
            lacks: SortedMap::new(),
            pieces: Vec::new(),
            refused: Vec::new(),
            passed_over: SortedMap::new(),
            way: None,
        };
        let (whole, origins, wants_final_code) = (OnceLock::new(), AppendOnly::default(), options.specialise_at_once);
        let supply = Self {
            workshop,
            device,
            shortlist,
            wants_final_code,
            skips_cache: options.skip_cache,
            state: Mutex::new(state),
            whole,
            origins,
        };
        supply.admit(&mut lock(&supply.state), options.skip_cache)?;
        Ok(supply)
    }

    pub fn hardware(&self) -> &Hardware {
        &self.workshop.request.hardware
    }

    /// With this device's settings.
    pub fn provenance(&self) -> &Provenance {
        &self.workshop.request.provenance
    }

    pub fn winner(&self) -> Option<&Winner> {
        self.workshop.request.winner.as_ref()
    }

    pub fn context(&self) -> &Context {
        &self.workshop.context
    }

    fn select(&self, binaries: impl Iterator<Item = &'static PackedBinary>) -> (Vec<Header>, Selection) {
        let headers: Vec<_> = binaries.map(PackedBinary::header).collect();
        let wanted = Wanted {
            device: &self.hardware().identity,
            keys: self.workshop.request.keys,
            can_compile: self.workshop.can_compile(),
        };
        let selection = select(wanted, &headers);
        (headers, selection)
    }

    fn selected(&self, state: &mut State) -> Arc<(Vec<Header>, Selection)> {
        state.selected.get_or_insert_with(|| Arc::new(self.select(self.shortlist.iter().copied()))).clone()
    }

    /// A piece that holds what is needed. A kernel that does not exist gets the whole program.
    pub fn piece(&self, need: Need<'_>) -> Result<Arc<Piece>> {
        let mut state = lock(&self.state);
        let piece = self.obtain(&mut state, need, &WAYS);
        let piece = piece.or_else(|error| {
            if need.is_final && !self.workshop.can_compile() {
                self.obtain(&mut state, Need { is_final: false, ..need }, &WAYS)
            } else {
                Err(error)
            }
        })?;
        self.require_features(&state, need).map(|()| piece)
    }

    /// Final code for a kernel that already runs. The origin stays as it is.
    pub fn final_piece(&self, kernel: &str) -> Option<Arc<Piece>> {
        let mut state = lock(&self.state);
        let origin = (state.way, state.passed_over.clone());
        let piece = self.obtain(&mut state, Need { kernel: Some(kernel), is_final: true }, &WAYS).ok();
        (state.way, state.passed_over) = origin;
        let outcome = if piece.is_some() { "moves to specialised code" } else { "could not be specialised" };
        env::log(format_args!("`{kernel}` of {} {outcome}", self.provenance().program));
        piece
    }

    /// One program with every kernel, which is the same at every call.
    pub fn whole(&self) -> Result<&Piece> {
        if let Some(whole) = self.whole.get() {
            return Ok(whole);
        }
        let piece = self.piece(Need { kernel: None, is_final: true })?;
        Ok(self.whole.get_or_init(|| piece))
    }

    fn require_features(&self, state: &State, need: Need<'_>) -> Result<()> {
        need.kernel.and_then(|kernel| Some((kernel, state.lacks.get(kernel)?))).map_or(Ok(()), |(kernel, feature)| {
            Err(Error::MissingFeature {
                kernel: kernel.into(),
                device: self.hardware().name().into(),
                feature: feature.clone(),
            })
        })
    }

    fn obtain(&self, state: &mut State, need: Need<'_>, ways: &[Way]) -> Result<Arc<Piece>> {
        self.require_features(state, need)?;
        if let Some(piece) = state.pieces.iter().find(|piece| piece.serves(need)) {
            return Ok(piece.clone());
        }
        for &way in ways {
            let outcome = match way {
                Way::Source if self.workshop.can_compile() => return self.build(state, need),
                Way::Source => break,
                Way::DiskCache => self.cached(state, need),
                _ => self.embedded(state, need, way),
            };
            match outcome {
                Ok(piece) => return Ok(self.record(state, piece)),
                // What the load found, such as damage, says more.
                Err(Some(Reason::NotCached)) if state.passed_over.contains_key(&way) => {}
                Err(reason) => state.passed_over.extend(reason.map(|reason| (way, reason))),
            }
        }
        Err(self.nothing_fits(state))
    }

    fn record(&self, state: &mut State, piece: Piece) -> Arc<Piece> {
        if state.way < Some(piece.way) {
            state.way = Some(piece.way);
            if env::is_logging() {
                env::log(format_args!(
                    "{} on {}: {}",
                    self.provenance().program,
                    self.hardware().name(),
                    self.describe(state, state.way)
                ));
            }
        }
        state.pieces.push(Arc::new(piece));
        state.pieces[state.pieces.len() - 1].clone()
    }

    /// Sets aside a binary that the driver has refused, and says whether another way may do better.
    pub fn refuse(&self, piece: &Arc<Piece>, why: String) -> bool {
        // Another program would have other variables.
        let may_have_state =
            self.provenance().settings.standard >= Standard::Cl2_0 && piece.has_run.load(Ordering::Relaxed);
        if piece.giver == Giver::Compiler || may_have_state {
            return false;
        }
        let mut state = lock(&self.state);
        env::log(format_args!("the driver refused the {} of {}: {why}", piece.way, self.provenance().program));
        if let (Giver::Cache(extent), Ok(cache)) = (&piece.giver, &state.keeper.cache) {
            cache.remove(self.provenance(), &self.hardware().rule, extent);
        }
        state.pieces.retain(|other| other.giver != piece.giver);
        state.passed_over.insert(piece.way, Reason::Refused(why.clone()));
        state.refused.push((piece.giver.clone(), Reason::Refused(why)));
        true
    }

    /// The kernels that the device has.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let piece = self.piece(Need { kernel: None, is_final: false })?;
        Ok(driver::kernel_names(&piece.raw).map(String::from).collect())
    }
}

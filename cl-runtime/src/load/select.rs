//! Tries the ways onto one device, fastest first.

use super::deposit::{Deposit, Destinations};
use super::site::Site;
use super::{Build, Request, Source, Specialiser, Subject};
use crate::artifact::{Header, Kind};
use crate::cache::Cache;
use crate::digest::Digest;
use crate::driver::Builder;
use crate::embedded::{self, Binary};
use crate::{Error, Options, Origin, Reason, Result, Way, env, pocl};
use opencl3::device::Device;
use opencl3::program::Program as RawProgram;
use std::sync::Arc;

/// How many embedded headers are read to explain a miss.
const EXPLAINED: usize = 32;

pub(super) fn fastest(
    subject: &Arc<Subject>,
    request: &Request,
    builder: Builder<'_>,
    options: &Options,
    origin: &mut Origin,
) -> Result<Build> {
    let device = Device::new(builder.devices[0]);
    let keys = [request.provenance.key(), subject.provenance.key()];
    // Source assembled at run time has no build.rs to import its capture.
    let capture = env::variable("CL_EMBED_CAPTURE").filter(|_| !subject.signatures.is_empty());
    let builder = Builder { salt: (capture.is_some() && request.identity.is_pocl()).then(Digest::random), ..builder };
    let attempts = Attempts {
        subject,
        request,
        builder,
        options,
        keys,
        candidates: embedded::candidates(subject.binaries, keys, &request.identity),
        can_compile: !matches!(subject.source, Source::Omitted) && device.compiler_available()?,
        cache: if options.skip_cache { Err(Reason::CacheOff) } else { Cache::from_env() },
        capture: capture.and_then(|folder| std::path::absolute(folder).ok()),
    };
    for way in [Way::EmbeddedBinary, Way::DiskCache, Way::EmbeddedIl] {
        let outcome = match way {
            _ if attempts.capture.is_some() && attempts.can_compile => Err(Reason::Capturing),
            Way::DiskCache => attempts.cached(),
            _ => attempts.embedded(way == Way::EmbeddedIl),
        };
        match outcome {
            Ok(build) => {
                origin.way = Some(way);
                return Ok(build);
            }
            Err(reason) => origin.passed_over.push((way, reason)),
        }
    }
    if attempts.can_compile
        && let Some(raw) = subject.compile(builder)
    {
        let raw = Arc::new(raw?);
        origin.way = Some(Way::Source);
        return Ok(Build::new(subject, raw.clone(), None, attempts.deposit(raw, None)));
    }
    let is_omitted = matches!(subject.source, Source::Omitted);
    origin.passed_over.push((Way::Source, if is_omitted { Reason::NoneEmbedded } else { Reason::NoCompiler }));
    let mut holdings: Vec<_> = subject.binaries.iter().map(|binary| binary.header().to_string()).collect();
    holdings.sort();
    holdings.dedup();
    let (program, device) = (subject.provenance.program.clone(), request.identity.to_string());
    Err(Error::NothingFits { program, device, reasons: origin.reasons(), holdings })
}

struct Attempts<'a> {
    subject: &'a Arc<Subject>,
    request: &'a Request,
    builder: Builder<'a>,
    options: &'a Options,
    keys: [Digest; 2],
    candidates: Vec<(Header, &'static [u8])>,
    can_compile: bool,
    cache: Result<Cache, Reason>,
    capture: Option<std::path::PathBuf>,
}

impl Attempts<'_> {
    fn embedded(&self, is_il: bool) -> Result<Build, Reason> {
        let mut last_reason = None;
        for (header, payload) in self.candidates.iter().filter(|(header, _)| header.kind.is_il() == is_il) {
            let outcome = match header.kind {
                Kind::Spirv if self.can_compile => Err(Reason::SourcePreferred),
                _ => self.load(header, payload),
            };
            match outcome {
                Ok(build) => return Ok(build),
                Err(reason) => last_reason = Some(reason),
            }
        }
        Err(last_reason.unwrap_or_else(|| self.explain_miss(is_il)))
    }

    fn cached(&self) -> Result<Build, Reason> {
        let cache = self.cache.as_ref().map_err(Reason::clone)?;
        if self.capture.is_some() {
            return Err(Reason::Capturing);
        }
        let entry = cache.read(&self.request.provenance, &self.request.identity.rule())?;
        self.load(&entry.header, &entry.payload)
    }

    fn load(&self, header: &Header, payload: &[u8]) -> Result<Build, Reason> {
        let mut binary = header.unpack(payload).map_err(|_| Reason::CacheDamaged)?;
        pocl::unshare_if_cache_is_off(&mut binary);
        let with_bitcode = self.candidates.iter().find(|(other, _)| other.kind == Kind::Bitcode);
        let quick_start = pocl::Binary::parse(&binary).filter(pocl::Binary::is_quick_start);
        let quick_start = quick_start.filter(|_| self.can_compile || with_bitcode.is_some());
        if quick_start.is_some() && self.options.specialise_at_once {
            return Err(Reason::NotSpecialised);
        }
        // SAFETY: the header's rule matches this device, and the bytes are either part of the
        // executable or have passed their checksum.
        let raw = Arc::new(unsafe { self.builder.load(header.kind, &binary) }.map_err(Reason::Refused)?);
        let specialiser = quick_start.and_then(|binary| Some(Specialiser::new(self.site(with_bitcode)?, &binary)));
        // SPIR-V is worth caching, where NVIDIA would only hand the same PTX back.
        let spirv = self.candidates.iter().find(|(other, _)| other.kind == Kind::Spirv && other == header);
        let deposit = spirv.and_then(|_| self.deposit(raw.clone(), spirv));
        Ok(Build::new(self.subject, raw, specialiser, deposit))
    }

    fn site(&self, stand_in: Option<&(Header, &'static [u8])>) -> Option<Site> {
        Site::new(self.subject, self.request, self.builder, stand_in)
    }

    fn deposit(&self, raw: Arc<RawProgram>, stand_in: Option<&(Header, &'static [u8])>) -> Option<Deposit> {
        let destinations = Destinations { cache: self.cache.clone().ok(), capture: self.capture.clone() };
        Deposit::new(raw, self.site(stand_in)?, destinations)
    }

    fn explain_miss(&self, is_il: bool) -> Reason {
        let binaries = self.subject.binaries;
        let with_key = binaries.iter().filter(|binary| self.keys.iter().any(|key| key.short() == binary.key));
        let sample = with_key.take(EXPLAINED).chain(binaries.first()).chain(binaries.last()).map(Binary::header);
        Reason::for_miss(sample.filter(|header| header.kind.is_il() == is_il), self.keys, &self.request.identity)
    }
}

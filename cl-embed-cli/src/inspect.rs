//! `inspect`.

use crate::report::{Failure, Report};
use crate::targets;
use cl_embed_core::format::{self as artifact, Artifact, Framed, Header, Kind, Manifest, Provenance};
use cl_embed_core::identity::Identity;
use cl_embed_core::select::{Wanted, Way, select};
use cl_runtime::load::Request;
use cl_runtime::opencl3::device::Device;
use cl_runtime::store::{Cache, Extent};
use cl_runtime::vendor::Hardware;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

pub fn inspect(path: &Path, shows_kernels: bool) -> Result<Report, Failure> {
    let (mut manifests, mut headers) = (Vec::new(), Vec::new());
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        files.clear();
        cl_embed_build::command::list_artifacts(path, &mut files).map_err(Failure::io(path))?;
        files.sort();
    }
    for file in files {
        let bytes = std::fs::read(&file).map_err(Failure::io(&file))?;
        if bytes.starts_with(&Header::MAGIC) || is_named_as_artifact(&file) {
            headers.push(Artifact::from_bytes(&bytes).map_err(|error| Failure::Artifact(file, error))?.header);
        } else {
            manifests.extend(find_all::<Manifest>(&bytes));
            headers.extend(find_all::<Header>(&bytes));
        }
    }
    if manifests.is_empty() && headers.is_empty() {
        return Err(Failure::NothingEmbedded(path.into()));
    }
    headers.sort_by_key(|header| (header.provenance.program.clone(), header.kind, header.rule.to_string()));
    let devices = cl_runtime::driver::all_devices().unwrap_or_default().into_iter();
    let devices: Vec<_> = devices.map(|device| (device, Hardware::of(device).identity.clone())).collect();
    let mut binaries = Vec::new();
    for header in &headers {
        let mut report = Report::artifact(header);
        let fits = Report::list(devices.iter().map(|(_, identity)| {
            let verdict =
                header.rule.check(identity).map_or_else(|mismatch| format!("needs {mismatch}"), |()| "fits".into());
            Report {
                text: format!("  {identity}: {verdict}\n"),
                json: json!({ "device": identity.to_string(), "verdict": verdict }),
            }
        }));
        // An executable's picks are shown for each program instead.
        report.text += if manifests.is_empty() { &fits.text } else { "" };
        report.json["devices"] = fits.json;
        let resources = resources(header);
        report.text += if shows_kernels { &resources.text } else { "" };
        report.json["resources"] = resources.json;
        binaries.push(report);
    }
    let embedded = with_own_headers(manifests, &headers);
    let programs = Report::list(embedded.iter().map(|(manifest, own)| program(manifest, own, &devices)));
    let coverage = targets::coverage(&if embedded.is_empty() {
        with_own_headers(implied_manifests(&headers), &headers)
    } else {
        embedded
    });
    let binaries = Report::list(binaries);
    Ok(Report {
        text: binaries.text + &programs.text + &coverage.text,
        json: json!({ "programs": programs.json, "binaries": binaries.json, "coverage": coverage.json }),
    })
}

fn is_same_program(one: &Provenance, other: &Provenance) -> bool {
    (one.source.code, one.base, &one.program) == (other.source.code, other.base, &other.program)
}

fn with_own_headers(manifests: Vec<Manifest>, headers: &[Header]) -> Vec<(Manifest, Vec<Header>)> {
    let own = |manifest: &Manifest| {
        Vec::from_iter(
            headers.iter().filter(|header| is_same_program(&header.provenance, &manifest.provenance)).cloned(),
        )
    };
    manifests.into_iter().map(|manifest| (own(&manifest), manifest)).map(|(own, manifest)| (manifest, own)).collect()
}

/// The programs that loose artifacts were made from, one for each set of defines.
fn implied_manifests(headers: &[Header]) -> Vec<Manifest> {
    let distinct: BTreeMap<_, _> =
        headers.iter().map(|header| (header.provenance.key().0, &header.provenance)).collect();
    let manifest = |provenance: &Provenance| Manifest {
        provenance: provenance.clone(),
        has_source: true,
        winners: Default::default(),
    };
    distinct.into_values().map(manifest).collect()
}

fn resources(header: &Header) -> Report {
    Report::list(header.kernels.iter().filter(|note| !note.resources.is_empty()).map(|note| {
        let amounts: Vec<_> = note.resources.iter().map(|(name, amount)| format!("{name} {amount}")).collect();
        let mut json: serde_json::Value = note.resources.iter().cloned().collect();
        json["kernel"] = json!(note.name);
        Report { text: format!("  {}: {}\n", note.name, amounts.join(", ")), json }
    }))
}

fn is_named_as_artifact(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == artifact::EXTENSION)
}

fn find_all<T: Framed>(bytes: &[u8]) -> Vec<T> {
    memchr::memmem::find_iter(bytes, &T::MAGIC).filter_map(|start| Some(T::unframe(&bytes[start..]).ok()?.0)).collect()
}

fn program(manifest: &Manifest, headers: &[Header], devices: &[(Device, Identity)]) -> Report {
    let Manifest { provenance, has_source, .. } = manifest;
    let picks = Report::list(devices.iter().map(|(device, identity)| {
        let (pick, why) = pick(manifest, headers, *device).unwrap_or_else(|error| (None, error.to_string()));
        let pick = pick.map_or("nothing".into(), |way| way.to_string());
        Report {
            text: format!("  {identity} would pick {pick}: {why}\n"),
            json: json!({ "device": identity.to_string(), "pick": pick, "why": why }),
        }
    }));
    let kernels: Vec<_> = provenance.interface.iter().map(|(name, _)| name.as_str()).collect();
    let source = if *has_source { "embedded" } else { "omitted" };
    Report {
        text: format!("{}: source {source}; kernels: {}\n{}", provenance.program, kernels.join(", "), picks.text),
        json: json!({ "name": provenance.program, "source": has_source, "kernels": kernels, "devices": picks.json }),
    }
}

/// What a load with no options would try first. No driver is given anything.
fn pick(manifest: &Manifest, headers: &[Header], device: Device) -> cl_runtime::error::Result<(Option<Way>, String)> {
    let Request { hardware, provenance, keys, .. } =
        Request::new(&manifest.provenance, &manifest.winners, device, &Default::default())?;
    let can_compile = manifest.has_source && hardware.has_compiler;
    let selection = select(Wanted { device: &hardware.identity, keys, can_compile }, headers);
    let extents =
        provenance.interface.iter().map(|(name, _)| Extent::Kernel(name.clone())).chain([Extent::Whole, Extent::Rest]);
    let holds_code = |cache: &Cache, extent| {
        cache.header(&provenance, &hardware.rule, &extent).is_ok_and(|header| header.kind != Kind::Verdict)
    };
    let is_cached = || Cache::from_env().is_ok_and(|cache| { extents }.any(|extent| holds_code(&cache, extent)));
    Ok(match (selection.native, selection.intermediate) {
        (Ok(native), _) => (Some(Way::EmbeddedBinary), headers[native[0]].to_string()),
        (Err(miss), _) if is_cached() => (Some(Way::DiskCache), format!("binary: {miss}")),
        (Err(miss), Ok(intermediate)) => {
            (Some(Way::EmbeddedIl), format!("{} (binary: {miss})", headers[intermediate[0]]))
        }
        (Err(miss), Err(_)) => (can_compile.then_some(Way::Source), format!("binary: {miss}")),
    })
}

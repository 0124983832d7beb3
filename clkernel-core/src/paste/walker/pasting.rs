//! Finding an included file, and deciding whether to paste it.

use super::{At, Open, Step, Strategy, Walker};
use crate::model::Header;
use crate::paste::file::File;
use crate::paste::files::{Lookup, look_up};
use crate::paste::limits::{MAX_DEPTH, MAX_EXPANDED_SIZE, MAX_INCLUDES};
use crate::paste::problem::Problem;
use crate::paste::scan::Scan;
use crate::paste::tree::{Instance, Part};
use std::sync::Arc;

impl Walker<'_, '_> {
    pub(super) fn include(&mut self, at: At, header: &Header) -> Step<Vec<Part>> {
        let folder = self.folder(at.0);
        let name = match look_up(self.files, &folder, header) {
            Lookup::Found(name) => name,
            Lookup::Compilers => {
                return Ok(vec![Part::Directive(format!("#include <{}>", header.name))]);
            }
            Lookup::Unknown => {
                return Ok(vec![self.error(at, Problem::NotEmbedded(header.clone()))]);
            }
            Lookup::Absent if self.files.is_text_alone() => {
                return Ok(vec![self.error(at, Problem::TextAlone(header.clone()))]);
            }
            Lookup::Absent => {
                let mut places = self.files.search_paths();
                if !header.angled && !places.contains(&folder) {
                    places.insert(0, folder);
                }
                return Ok(vec![self.error(at, Problem::Absent(header.clone(), places))]);
            }
        };
        if self.walk.instances[at.0].level >= MAX_DEPTH {
            if self.doubt == 0 {
                return Err(self.fail(Some(at), Problem::TooDeep));
            }
            self.walk.was_cut = true;
            return Ok(vec![Part::Error(Problem::TooDeep)]);
        }
        let file = self.files.open(&name).map_err(|why| self.fail(Some(at), why))?;
        self.paste(&name, file, Some(at))
    }

    pub(super) fn paste(
        &mut self,
        name: &str,
        file: Arc<File>,
        parent: Option<At>,
    ) -> Step<Vec<Part>> {
        let scan = file.scan(self.walk.dialect);
        if self.should_stop(scan) {
            return Ok(Vec::new());
        }
        // The defines come first, and are always followed whole.
        let selection = self.selection.as_mut().filter(|_| !self.walk.instances.is_empty());
        let position = selection.map(|selection| selection.position(&file, self.walk.dialect));
        // A compiler ignores `#pragma once` in the text that it is given.
        let is_main = parent.is_none() && self.has_one_root;
        let once = (scan.may_be_once && !is_main).then(|| self.once_macro(name, &file));
        let is_defined = |name: &&String| self.macros.get(name).is_defined() == Some(true);
        if let Some(guard) = once.iter().chain(&scan.guard).find(is_defined) {
            return Ok(vec![
                Part::Directive(format!("#ifndef {guard}")),
                Part::Error(Problem::TakenForDefined(guard.clone())),
                Part::Directive("#endif".into()),
            ]);
        }
        if !self.admit(name, &file, once.as_ref()) {
            self.walk.notes.was_thinned = true;
            return Ok(Vec::new());
        }
        if self.pasted.size > MAX_EXPANDED_SIZE || self.walk.instances.len() > MAX_INCLUDES {
            return Err(self.fail(parent, Problem::TooLarge));
        }
        self.has_asking_macros |= scan.has_asking_macro;
        self.hides_pop |= scan.hides_pop;
        let instance = self.walk.instances.len();
        self.walk.instances.push(Instance {
            name: name.to_owned(),
            file: file.clone(),
            parent,
            level: parent.map_or(0, |(parent, _)| self.walk.instances[parent].level + 1),
            once: once.clone(),
            edits: Vec::new(),
            marks: Vec::new(),
        });
        let (open, all) = (Open { instance, scan, position }, 0..scan.directives.len());
        match (&scan.defect, once.filter(|once| self.macros.get(once).is_defined().is_none())) {
            (Some((line, defect)), _) => drop(self.error((instance, *line), defect.clone())),
            (None, None) => self.run(open, all)?,
            // It may have been included in a branch that the device did not take.
            (None, Some(once)) => {
                self.optional(Some((&once, false)), |this| this.run(open, all))?
            }
        }
        Ok(vec![Part::Paste(instance)])
    }

    /// Whether a walk whose selection has fallen short should stop here. It goes on only to find
    /// more files, not to repeat them.
    fn should_stop(&mut self, scan: &Scan) -> bool {
        self.learn();
        let repeats = self.walk.instances.len() > 16 + 4 * self.pasted.times.len();
        self.selection.as_mut().is_some_and(|selection| selection.skips(scan, repeats))
    }

    /// Counts a paste, unless the strategy leaves it out.
    fn admit(&mut self, name: &str, file: &File, once: Option<&String>) -> bool {
        let scan = file.scan(self.walk.dialect);
        let times = self.pasted.times.get(name).copied().unwrap_or(0);
        let mut guards = once.into_iter().chain(&scan.guard).chain(scan.guard_like.first());
        let is_repeat = times > 0 && guards.any(|it| self.macros.get(it).is_defined().is_none());
        let pasted = &mut self.pasted;
        let is_admitted = match self.strategy {
            Strategy::AllRepeats => true,
            Strategy::FewRepeats | Strategy::UnseenIsUndefined => {
                let is_much = pasted.repeats > 64 + 4 * pasted.times.len()
                    || pasted.repeated_size > MAX_EXPANDED_SIZE / 4;
                !(is_repeat && is_much)
            }
            Strategy::UnknownGuards => !is_repeat && times < 4,
            Strategy::EachFileOnce => times == 0,
        };
        if is_admitted {
            pasted.times.insert(name.to_owned(), times + 1);
            pasted.size += file.text.len();
            pasted.repeats += usize::from(is_repeat);
            pasted.repeated_size += if is_repeat { file.text.len() } else { 0 };
        }
        is_admitted
    }

    fn once_macro(&mut self, name: &str, file: &File) -> String {
        if file.scan(self.walk.dialect).has_once {
            self.walk.notes.once.push(name.to_owned());
        }
        let fresh = self.once.len();
        let once = format!(
            "__clkernel_once_{}",
            self.once.entry(self.files.identity(name)).or_insert(fresh)
        );
        if !self.macros.starts_undefined(&once)
            && self.macros.get(&once).is_defined() != Some(false)
        {
            self.walk.notes.included_again.push(once.clone());
        }
        once
    }
}

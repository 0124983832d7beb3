//! What compiling a program for one target means.

use crate::digest::Digest;
use crate::model::{BadSetting, Config, Flags, Label, Manifest, Notes, Setting, Target};
use crate::{drivers, format};

/// Raised whenever the same files come to mean something else to a driver. Entries carry it.
pub const REVISION: u32 = 3;

/// One compilation: the flags to pass, and the label that its entry gets.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The defines and options.
    pub flags: Flags,
    /// The label.
    pub label: Label,
    /// The input with each repeated option left in, as the oldest entries have it.
    pub literal_input: Digest,
}

impl Recipe {
    /// Settles what compiling a program for `target` means, with a variant's or a run's settings.
    pub fn new(
        manifest: &Manifest,
        config: &Config,
        variant: &[Setting],
        target: Target,
    ) -> Result<Self, BadSetting> {
        let literal = Flags::on(drivers::device_of(&target).as_deref(), config, variant)?;
        let flags = literal.without_repeats();
        let specializes =
            matches!(&target, Target::Device(device) if drivers::of(device).compiles_at_launch);
        let (source, _) = manifest.sources_for(flags.defined());
        let label = Label {
            input: format::input_digest(source, &flags),
            revision: REVISION,
            target,
            source: manifest.source,
            package: manifest.package.clone(),
            program: manifest.name.clone(),
            variant: variant.to_vec(),
            recorded: false,
            notes: Notes {
                file: manifest.roots.first().map(|it| it.name.clone()),
                ..Notes::default()
            }
            .into(),
            work_group_sizes: if specializes {
                config.work_group_sizes.clone()
            } else {
                Vec::new()
            },
        };
        let literal_input =
            if literal == flags { label.input } else { format::input_digest(source, &literal) };
        Ok(Self { flags, label, literal_input })
    }

    /// Whether an entry was made from this source, these defines and these options.
    pub fn has_input_of(&self, label: &Label) -> bool {
        [self.label.input, self.literal_input].contains(&label.input)
    }
}

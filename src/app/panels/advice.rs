//! What is wrong with the search in hand, and what has been tried and does better.

use eframe::egui::Ui;
use matchlight_engine::Advice;
use matchlight_engine::project::Edit;
use matchlight_engine::steps::{Action, MatchStep};

use crate::MatchSettings;
use crate::app::trial::TrialState;
use crate::app::{Command, Context, Message, download, theme, widgets};

struct Remark {
    text: String,
    is_warning: bool,
    /// A button's title, and what it does.
    offer: Option<(&'static str, Message)>,
}

fn remark(context: &Context<'_>) -> Option<Remark> {
    let (name, step) = context.counted_step().zip(context.matching())?;
    let listed = context
        .listed()
        .filter(|listed| !listed.is_out_of_date && !listed.set.is_done)?;
    let warning = |text: &str, offer| Remark {
        text: text.into(),
        is_warning: true,
        offer,
    };
    let offer = |text: String, title, settings: MatchSettings| {
        let action = Action::Match(MatchStep {
            settings,
            ..step.clone()
        });
        let offer = Some((
            title,
            Edit::Set {
                step: name.into(),
                action,
            }
            .into(),
        ));
        Remark {
            text,
            is_warning: false,
            offer,
        }
    };
    if let Some(blank) = context.output(name).and_then(|output| output.scores()?.blank()) {
        return Some(warning(&blank.to_string(), None));
    }
    Some(match context.results.trial_state() {
        TrialState::Done(Some(Advice::Objects(count))) => {
            let text = format!("These are not copies. “Things like it” finds {count}, and is surer of them.");
            offer(text, "Find things like it", step.settings.finding_objects(true))
        }
        _ if !step.settings.learn && listed.set.is_ambiguous() => warning(
            "The example is ambiguous: it fits as well when shifted. Include a corner.",
            None,
        ),
        TrialState::Done(Some(Advice::Pose(suggestion))) => {
            let mut settings = step.settings.clone();
            (settings.angles, settings.scales) = (suggestion.angles, suggestion.scales);
            offer(suggestion.to_string(), "Search that way", settings)
        }
        TrialState::Done(Some(Advice::Outline(advice))) => {
            offer(advice.to_string(), "Search by shape", advice.settings.clone())
        }
        TrialState::Stopped => warning(
            "Other ways to search have not all been tried.",
            Some(("Keep trying", Command::StopTrials.into())),
        ),
        TrialState::Done(None) | TrialState::Running => return None,
    })
}

pub fn applies(context: &Context<'_>) -> bool {
    context.awaits_network() || remark(context).is_some()
}

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let Some(Remark {
        text,
        is_warning,
        offer,
    }) = remark(context)
    else {
        return download::offer(ui, context);
    };
    let colours = theme::colours(ui);
    widgets::callout(
        ui,
        if is_warning { colours.warning } else { colours.accent },
        text,
        |ui| {
            if let Some((_, message)) = offer.filter(|(title, _)| ui.button(*title).clicked()) {
                context.send(message);
            }
        },
    );
}

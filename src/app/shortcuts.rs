//! Keys to commands.

use eframe::egui::{self, FocusDirection, Key, KeyboardShortcut, Modifiers};

use super::view_state::Sheet;
use super::{Command, Context};

const DIGITS: [Key; 9] = [
    Key::Num1,
    Key::Num2,
    Key::Num3,
    Key::Num4,
    Key::Num5,
    Key::Num6,
    Key::Num7,
    Key::Num8,
    Key::Num9,
];

pub fn read(egui: &egui::Context, context: &Context<'_>) {
    if context.view.sheet.is_some() {
        return;
    }
    let (is_typing, has_focus) = (egui.text_edit_focused(), egui.egui_wants_keyboard_input());
    // Tab and the arrows belong to a control that has the keyboard. Shift+Tab gives it to one.
    let is_navigating = has_focus || egui.input(|input| input.modifiers.shift);
    let works_now = |command: &Command| match command {
        Command::Paste => false,
        Command::New
        | Command::Ask(_)
        | Command::Save
        | Command::Quit
        | Command::Show(Sheet::Palette | Sheet::Export) => true,
        Command::HidePanels | Command::StepPicture(_) | Command::StepMatch(_) | Command::StepBand(_) => !is_navigating,
        _ => !is_typing,
    };
    let listed = Command::listed().chain([&Command::Delete]);
    let listed = listed.filter_map(|command| Some((command.shortcut()?, command.clone())));
    // A Mac's delete key is Backspace, and Windows redoes with Ctrl+Y.
    let others = [
        (Key::Questionmark, Command::Show(Sheet::Help)),
        (Key::Equals, Command::ZoomIn),
        (Key::Backspace, Command::Delete),
        (Key::ArrowUp, Command::StepBand(1)),
        (Key::ArrowRight, Command::StepBand(1)),
        (Key::ArrowDown, Command::StepBand(-1)),
        (Key::ArrowLeft, Command::StepBand(-1)),
    ];
    let listed = listed.chain([(KeyboardShortcut::new(Modifiers::COMMAND, Key::Y), Command::Redo)]);
    let digits = DIGITS.into_iter().zip((0..).map(Command::GoTo));
    let others = others.into_iter().chain(digits);
    let others = others.map(|(key, command)| (KeyboardShortcut::new(Modifiers::NONE, key), command));
    let is_pressed = |shortcut: &KeyboardShortcut| egui.input(|input| input.key_pressed(shortcut.logical_key));
    let mut usable: Vec<_> = listed
        .chain(others)
        .filter(|(shortcut, command)| is_pressed(shortcut) && works_now(command) && command.is_enabled(context))
        .collect();
    // egui lets Ctrl+Z stand for Ctrl+Shift+Z, so the longer ones are tried first.
    usable.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
    for (shortcut, command) in usable {
        for _ in 0..egui.input_mut(|input| input.count_and_consume_key(shortcut.modifiers, shortcut.logical_key)) {
            egui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
            context.send(command.clone());
        }
    }
}

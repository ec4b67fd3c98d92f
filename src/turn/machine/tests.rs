use super::*;

/// Plays events such as `prompt A 1`, `tool 1` and `stop 1`, and tells what was stored, asked and held.
fn play(events: &[&str]) -> Vec<String> {
    let mut turns = Turns::default();
    let mut story = Vec::new();
    for event in events {
        let words: Vec<&str> = event.split(' ').collect();
        match words[..] {
            ["prompt", text, ref id @ ..] => {
                let prompt = Prompt::new(text.into(), text.into(), id.first().map(|id| id.to_string()));
                if let Arrival::Opened { asks_about: Some(target), .. } = turns.prompt(prompt, true) {
                    story.push(format!("ask {}", target.turn.as_str()));
                }
            }
            ["machine", id] => drop(turns.machine_prompt(Some(id), false)),
            ["tool", id] => turns.tool_ran(Some(id)),
            ["verdict"] => {
                story.extend(
                    turns
                        .target()
                        .filter(|target| !target.scored)
                        .map(|target| format!("score {}", target.turn.as_str())),
                );
                turns.mark_scored();
            }
            ["stop", ref id @ ..] => {
                let stop = StopEvent {
                    host_turn: id.first().copied(),
                    continued: id.len() > 1,
                    ..StopEvent::default()
                };
                if let Stop::Answers { prompt, .. } = turns.stop(stop) {
                    story.push(format!("store {}", prompt.text.replace("\n\n", "+")));
                    turns.finish(Finished { turn: prompt.turn, worth_asking: true, ..Finished::default() });
                    story.extend(turns.hold().map(|_| "hold".to_owned()));
                }
            }
            _ => panic!("unknown event {event}"),
        }
    }
    story
}

#[test]
fn the_next_prompt_asks_about_the_last_finished_turn() {
    let story = play(&["prompt A 1", "stop 1", "prompt B 2", "verdict", "verdict", "stop 2"]);
    assert_eq!(story, ["store A", "ask A", "score A", "store B"]);
}

#[test]
fn a_verdict_after_the_hold_scores_the_turn_that_was_asked_about() {
    let story =
        play(&["prompt A 1", "stop 1", "prompt B 2", "stop 2", "verdict", "stop 2 continued", "prompt C 3"]);
    assert_eq!(story, ["store A", "ask A", "store B", "hold", "score A", "ask B"]);
}

#[test]
fn with_no_request_a_verdict_scores_the_last_turn_and_none_is_asked() {
    assert_eq!(play(&["prompt A", "stop", "verdict", "prompt B"]), ["store A", "score A"]);
}

#[test]
fn repeated_stops_hold_once_whatever_their_flag_says() {
    assert_eq!(
        play(&["prompt A", "stop", "prompt B", "stop", "stop", "stop"]),
        ["store A", "ask A", "store B", "hold"]
    );
}

#[test]
fn two_ignored_holds_in_a_row_end_holding_for_the_session() {
    let holds = |events: &[&str]| play(events).iter().filter(|step| *step == "hold").count();
    let ignored = ["prompt X", "stop"];
    assert_eq!(holds(&ignored.repeat(6)), 2);
    assert_eq!(holds(&[&ignored.repeat(4)[..], &["verdict"], &ignored.repeat(2)].concat()), 2);
    assert_eq!(holds(&[&ignored.repeat(3)[..], &["verdict"], &ignored.repeat(4)].concat()), 4);
}

#[test]
fn a_prompt_typed_during_a_tool_joins_its_turn() {
    assert_eq!(play(&["prompt A 1", "prompt B 1", "tool 1", "stop 1", "stop 9"]), ["store A+B"]);
}

#[test]
fn a_prompt_typed_during_the_answer_gets_the_next_answer() {
    assert_eq!(
        play(&["prompt A 1", "prompt B 1", "stop 1", "stop 2", "prompt C 3"]),
        ["store A", "store B", "ask B"]
    );
}

#[test]
fn the_follow_up_to_a_hold_is_not_the_answer_to_a_waiting_prompt() {
    let story =
        play(&["prompt A 1", "stop 1", "prompt B 2", "prompt C 2", "stop 2", "tool 2", "stop 2 continued"]);
    assert_eq!(story, ["store A", "ask A", "store B", "hold"]);
}

#[test]
fn a_prompt_after_esc_asks_for_nothing_and_is_answered_alone() {
    let story = play(&["prompt A 1", "stop 1", "prompt B 2", "prompt C 3", "stop 3"]);
    assert_eq!(story, ["store A", "ask A", "store C"]);
}

#[test]
fn a_shell_escape_or_notification_after_esc_is_not_taken_for_the_answer() {
    assert!(play(&["prompt A 1", "stop 2", "stop 1"]).is_empty());
    assert!(play(&["prompt A 1", "machine 2", "stop 2"]).is_empty());
}

#[test]
fn a_notification_is_neither_a_turn_nor_feedback() {
    assert_eq!(play(&["prompt A 1", "stop 1", "machine 2", "stop 2", "prompt B 3"]), ["store A", "ask A"]);
    assert_eq!(play(&["prompt A 1", "machine 1", "stop 1"]), ["store A"]);
}

#[test]
fn an_event_delivered_twice_counts_once() {
    let story = play(&[
        "prompt A 1",
        "prompt A 1",
        "prompt B 1",
        "prompt B 1",
        "stop 1",
        "stop 1",
        "stop 2",
        "stop 2",
    ]);
    assert_eq!(story, ["store A", "store B"]);
}

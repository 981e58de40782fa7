// SPDX-License-Identifier: GPL-2.0-or-later

//! Parses each line of its input as a regular expression. A bad one panics at the bottom of a
//! recursion, in which only the call at depth 1 has something to drop.
use std::io::BufRead;
use std::panic;

const DEPTH: usize = 5;

struct Guard;

impl Drop for Guard {
    #[inline(never)]
    fn drop(&mut self) {
        println!("dropped");
    }
}

#[inline(never)]
#[no_mangle]
fn descend(pattern: &str, depth: usize) -> String {
    let mut text = if depth == DEPTH {
        regex_syntax::Parser::new().parse(pattern).unwrap().to_string()
    } else if depth == 1 {
        let _guard = Guard;
        descend(pattern, 2)
    } else {
        descend(pattern, depth + 1)
    };
    text.push('.');
    text
}

#[inline(never)]
#[no_mangle]
fn landed() {
    println!("bad");
}

fn main() {
    for line in std::io::stdin().lock().lines() {
        let pattern = line.unwrap();
        match panic::catch_unwind(|| descend(&pattern, 0)) {
            Ok(text) => println!("{}", text.len()),
            Err(_) => landed(),
        }
    }
}

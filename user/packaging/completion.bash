# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Bash completion for htmtap. Every word comes from --help, so that the two cannot drift apart.

# What may follow the option $2, as the help text $1 shows it: --type=core|nest, or "Of a, b, c"
_htmtap_values() {
	sed -nE "/^ +(-., )?$2[=,]/{
		s/^[^=]*=([a-z-]+(\\|[a-z-]+)+).*/\\1/p
		s/^[^=]*=LIST +Of //p
	}" <<<"$1" | tr '|,' '  '
}

_htmtap() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} program=${1/#\~/$HOME} help words prefix

	# Bash splits --type=core into three words.
	[[ $word == = ]] && word=
	[[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}

	if [[ $before == -- ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		return
	elif ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		words="$("$program" --help | sed -nE 's/^  ([a-z]+) +[A-Z].*/\1/p') --help --version"
	else
		help=$("$program" "$command" --help 2>/dev/null)
		if [[ $word == -* ]]; then
			words=$(sed -nE 's/^ +(-., |    )(--[a-z-]+).*/\2/p' <<<"$help")
		elif [[ $before =~ ^--?[a-zA-Z-]+$ ]]; then
			words=$(_htmtap_values "$help" "$before")
			prefix=${word%"${word##*,}"}
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$words" -- "${word#"$prefix"}")
}

complete -o default -F _htmtap htmtap

// The shells' side of completion. They only ask the command, so they fit any release, and never evaluate its answer.
import { COMMAND_NAMES } from './links.ts';

const COMMANDS = COMMAND_NAMES.links.filter((name) => name !== 'brine-python').join(' ');

const bash = `_brine() {
  local rest=\${COMP_LINE:0:COMP_POINT} words=() word space candidate
  # Bash also cuts words at ':' and '='. Pieces with no space between them are put together again.
  for word in "\${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    space=\${rest%%[![:space:]]*}
    rest=\${rest#"$space"}
    word=\${rest:0:\${#word}}
    rest=\${rest#"$word"}
    if [[ $space || \${#words[@]} == 0 ]]; then words+=("$word"); else words[-1]+=$word; fi
  done
  local replaced=\${words[-1]%"$2"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    printf -v candidate %q "\${candidate#"$replaced"}"
    COMPREPLY+=("$candidate")
  done < <("$1" --complete "\${words[@]:1}" 2>/dev/null)
  [[ \${#COMPREPLY[@]} != 1 || \${COMPREPLY[0]} != *. ]] || compopt -o nospace
}
complete -o default -F _brine ${COMMANDS}
`;

const zsh = `#compdef ${COMMANDS}
_brine() {
  local -a candidates
  candidates=(\${(f)"$(\${~words[1]} --complete "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)"})
  (( $#candidates )) || { _files; return }
  compadd -S '' -- \${(M)candidates:#*.}
  compadd -- \${candidates:#*.}
}
# It is either loaded from $fpath or sourced.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _brine "$@"; else compdef _brine ${COMMANDS}; fi
`;

export const COMPLETION_SCRIPTS: ReadonlyMap<string, string> = new Map(Object.entries({ bash, zsh }));

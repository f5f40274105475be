#!/bin/sh
# A launcher that `coatcheck install` wrote. `coatcheck uninstall @NAME@` removes it.
#
# It looks for the agent and for coatcheck at each start, so that either can be upgraded or moved. Its own variables
# have a prefix, since assigning to one that the user exports would change it for the agent.

coatcheck_fail() {
  printf 'coatcheck: %s\n' "$1" >&2
  exit 127
}

coatcheck_is_agent() {
  [ -f "$1" ] && [ -x "$1" ] && [ ! -e "${1%/*}/@RECORD@" ] && ! [ "$1" -ef "$0" ]
}

coatcheck_agent=
# An editor may put its own copy of the agent before the arguments.
case ${1-} in
  /*/@NAME@)
    if [ -f "$1" ] && [ -x "$1" ]; then
      coatcheck_is_agent "$1" && coatcheck_agent=$1
      shift
    fi
    ;;
esac
# An editor's PATH may lack the folder in which the agent was found at installation.
coatcheck_rest=${PATH-}:@FOLDER@:
while [ -z "$coatcheck_agent" ] && [ -n "$coatcheck_rest" ]; do
  coatcheck_folder=${coatcheck_rest%%:*}
  coatcheck_rest=${coatcheck_rest#*:}
  [ -n "$coatcheck_folder" ] && coatcheck_is_agent "$coatcheck_folder/@NAME@" && coatcheck_agent=$coatcheck_folder/@NAME@
done
[ -n "$coatcheck_agent" ] || coatcheck_fail "@NAME@ is not installed: only its launcher is on PATH"

# A version manager's shim may look the name up again, and come back here.
export COATCHECK_DEPTH="${COATCHECK_DEPTH-}."
[ "${#COATCHECK_DEPTH}" -le 12 ] || coatcheck_fail "$coatcheck_agent keeps starting this launcher again"

if [ "${COATCHECK_BYPASS-}" = 1 ]; then
  # For this process alone: an agent that it starts is protected again.
  export COATCHECK_BYPASS=$$
  exec "$coatcheck_agent" "$@"
fi

# These reach no model.
case ${1-} in
@LOCAL@
  *) false ;;
esac && exec "$coatcheck_agent" "$@"

@STATE@
export COATCHECK_LAUNCHER=@NAME@
for coatcheck_command in @COATCHECK@ coatcheck; do
  # After `exec` there would be nobody to say how to go on without it.
  if "$coatcheck_command" --help </dev/null >/dev/null 2>&1; then
    exec "$coatcheck_command" run -- "$coatcheck_agent" "$@"
  fi
done
coatcheck_fail "coatcheck cannot start, so @NAME@ was not started. Install coatcheck again.
coatcheck: to run it once without protection: COATCHECK_BYPASS=1 @NAME@"

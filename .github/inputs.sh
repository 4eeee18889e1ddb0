# Reading the inputs of action.yml. The scripts of its steps source this.

fail() {
  echo "error: $1" >&2
  exit 2
}

switch() {
  case ${2,,} in
    true) echo true ;;
    false | "") echo false ;;
    *) fail "The input $1 must be true or false." ;;
  esac
}

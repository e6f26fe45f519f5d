#!/bin/sh
# Writes .env beside compose.yaml, with new passwords. It never replaces one, since the volumes need the old ones.
set -eu
file="$(dirname "$0")/.env"
if [ -e "$file" ]; then
  echo "$file is already there." >&2
  exit 1
fi
umask 077
{
  for name in POSTGRES_PASSWORD PREFECT_PASSWORD S3_PASSWORD; do
    echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
  done
  echo "GEMINI_API_KEY=${GEMINI_API_KEY:-}"
  printf '%s\n' 'CRON="0 2 * * *"' TIMEZONE=UTC TARGET=100 BUDGET_USD=10
} >"$file"
echo "Wrote $file. See that it holds your GEMINI_API_KEY."

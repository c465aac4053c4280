#!/usr/bin/env bash
# Builds a program's pipelines as a Slurm array, then merges and publishes them.
#
#   slurm.sh APP URL KEY-FILE INPUT...
#
# Run it in a folder that every node sees, and that holds targets.toml. vkwarm must be on the
# nodes' PATH. SHARDS and CPUS can be set, as can sbatch's own SBATCH_* variables.
set -euo pipefail
export SHARDS=${SHARDS:-4}

case ${1:-} in
--build)
    shift
    folder=build-$SLURM_ARRAY_JOB_ID
    vkwarm precompile "$@" --all-targets --shard "auto/$SHARDS" --max-unsupported 0 \
        --jobs "${SLURM_CPUS_ON_NODE:-1}" --cache "$folder/shards/$SLURM_ARRAY_TASK_ID.vkw"
    ;;
--publish)
    folder=build-$2 app=$3 url=$4 key=$5
    vkwarm merge "$folder/shards" --cache "$folder/merged.vkw"
    vkwarm push "$url" --cache "$folder/merged.vkw" --app "$app" --all-targets --key "$key"
    ;;
*)
    [ $# -ge 4 ] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
    array=$(sbatch --parsable --job-name=vkwarm-build --array="0-$((SHARDS - 1))" \
        --cpus-per-task="${CPUS:-8}" "$0" --build "${@:4}")
    # On a federation, the cluster's name follows the job's number.
    array=${array%%;*}
    sbatch --job-name=vkwarm-publish --dependency="afterok:$array" --kill-on-invalid-dep=yes \
        "$0" --publish "$array" "$1" "$2" "$3"
    ;;
esac

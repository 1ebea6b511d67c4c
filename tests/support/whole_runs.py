"""What a record counted and modelled outside its job."""

WORK = ["flops", "bytes", "messages", "message_bytes", "shared_bytes"]


def models_outside(record):
    return {model["path"]: model for model in record["outside_job_model"]["regions"]}


def counted_and_modelled(record):
    """For each model, its region's calls and work, and its own."""
    regions = {region["path"]: region for region in record["outside_job"]}
    pairs = {}
    for path, model in models_outside(record).items():
        work = {key: model["modelled"][key] + model["jobs"] * record["job"][key] for key in WORK}
        counted = {"calls": regions[path]["calls"], **regions[path]["counted"]}
        pairs[path] = counted, {"calls": model["modelled"]["calls"], **work}
    return pairs

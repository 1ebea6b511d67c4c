#!/bin/bash{{ " -l" if modules }}
#SBATCH --job-name={{ name }}
#SBATCH --nodes={{ nodes }}
#SBATCH --ntasks={{ tasks }}
#SBATCH --ntasks-per-node={{ ranks_per_node }}
#SBATCH --cpus-per-task={{ threads }}
#SBATCH --threads-per-core=1
#SBATCH --time={{ time_limit }}
#SBATCH --open-mode=append
{% if gpus_per_node %}
#SBATCH --gpus-per-node={{ gpus_per_node }}
{% endif %}
{% if exclusive %}
#SBATCH --exclusive
{% endif %}
{% if partition %}
#SBATCH --partition={{ partition }}
{% endif %}
{% if account %}
#SBATCH --account={{ account }}
{% endif %}
{% for directive in directives %}
#SBATCH {{ directive }}
{% endfor %}

{{ body }}

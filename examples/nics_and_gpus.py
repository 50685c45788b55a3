# %% [markdown]
# # What faster NICs and more GPUs buy
#
# Llama 3 70B at a fixed batch, with the best layout for each size of cluster and speed of NIC.
# Run this file as a script, or open it as a notebook in VS Code or with Jupytext.

# %%
import matplotlib.pyplot as plt
import pandas

import stepsim

job = dict(model="llama3-70b", cluster="dgx-h100", global_batch=1024, seq=8192)
sweep: stepsim.Result = stepsim.sweep(
    **job, gpus=[128, 256, 512, 1024, 2048], set={"nic_gbps": [50, 100, 400]}, per_job=True, top=1)
best: pandas.DataFrame = sweep.to_pandas()
best["step_s"] = best["step_us"] / 1e6
print(best[["gpus", "nic_gbps", "tp", "pp", "dp", "step_s", "mfu"]].to_string(index=False))

# %% [markdown]
# More GPUs shorten the step, but each has less work to hide its traffic behind.
# So the larger the cluster, the more a faster NIC buys.

# %%
figure, (time_axes, mfu_axes) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for nic_gbps, rows in best.sort_values("gpus").groupby("nic_gbps"):
    time_axes.loglog(rows["gpus"], rows["step_s"], "o-", base=2, label=f"{nic_gbps} Gb/s a GPU")
    mfu_axes.semilogx(rows["gpus"], 100 * rows["mfu"], "o-", base=2)
time_axes.set(xlabel="GPUs", ylabel="step time (s)", title="More GPUs")
mfu_axes.set(xlabel="GPUs", ylabel="MFU (%)", ylim=(0, 60), title="What each GPU gets done")
for axis in (time_axes.xaxis, time_axes.yaxis, mfu_axes.xaxis):
    axis.set_major_formatter("{x:,.0f}")
time_axes.legend()
figure.savefig("nics_and_gpus.png")

# %% [markdown]
# In a notebook, a result shows its page.

# %%
sweep

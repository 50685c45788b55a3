#include "profile/kernel_names.h"
#include "support/expect.h"

static const char *sorted_as(KernelNames *names, const char *name)
{
    static const char *const roles[] = {[KERNEL_ROLE_NCCL] = "nccl",
                                        [KERNEL_ROLE_TRANSFER] = "transfer",
                                        [KERNEL_ROLE_MEMCPY] = "memcpy"};
    KernelSort sort = kernel_names_sort(names, name);
    return sort.role == KERNEL_ROLE_COMPUTE ? kernel_class_names[sort.class] : roles[sort.role];
}

Test(kernel_names, the_first_rule_that_matches_decides)
{
    static const char *const cases[][2] = {
        {"ncclDevKernel_Broadcast_RING_LL", "nccl"},
        {"void dpsk::ep::internode::dispatch<true>(int4*)", "transfer"},
        {"void deep_ep::intranode::combine<bf16>()", "transfer"},
        {"hybrid_ep::dispatch_kernel", "transfer"},
        {"userbuffers_fp16_sum_inplace_gpu_rr_rs_oop", "transfer"},
        {"void multimem_all_reduce_kernel<c10::BFloat16, 16>()", "transfer"},
        {"two_shot_all_reduce_kernel", "transfer"},
        {"allToAllV", "transfer"},
        {"nvshmemi_proxy_rma_entrypoint", "transfer"},
        {"barrier_on_stream_kernel_threadgroup", "transfer"},
        {"void multi_tensor_apply_kernel<L2NormFunctor>()", "optimizer"},
        {"void flash::FlashAttnFwdSm90<cutlass::gemm::Shape>()", "attention"},
        {"cudnn_generated_fort_native_sdpa_sm90_bprop", "attention"},
        {"void deep_gemm::transpose<float>()", "copy"},
        {"cutlass::gemm::kernel<GroupProblemShape>", "experts"},
        {"void bmm_Bfloat16_t128x16", "experts"},
        {"triton_tem_fused_bmm_1", "pointwise"},
        {"nvjet_tst_256x128_64x4", "gemm"},
        {"Cijk_Alik_Bljk_BBS_MT256x256", "gemm"},
        {"cutlass::gemm::kernel<cute::Copy_Atom, ClusterSync>", "gemm"},
        {"void at::native::elementwise_kernel<direct_copy_kernel_cuda>()", "copy"},
        {"rmsnorm_fwd_tuned_kernel", "pointwise"},
        {"void fbgemm_gpu::permute_2D_data_kernel<int>()", "other"},
        {"HadamardAmaxKernel", "other"},
        {"hadamard_transform_cast_fusion", "pointwise"},
        {"Memset (Device)", "memcpy"},
        {"", "other"},
    };
    g_autoptr(KernelNames) names = kernel_names_new();
    /* The second round is answered from what was kept. */
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        const char *const *pair = cases[i % G_N_ELEMENTS(cases)];
        expect_text_at(pair[0], sorted_as(names, pair[0]), pair[1]);
    }
}

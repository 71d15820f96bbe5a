#include "fakeapi/validation/parts.h"

#include "fakeapi/validation/access.h"
#include "fakeapi/validation/amounts.h"
#include "fakeapi/validation/containers.h"
#include "fakeapi/validation/job_spec.h"
#include "fakeapi/validation/network.h"
#include "fakeapi/validation/placement.h"
#include "fakeapi/validation/pod_spec.h"
#include "fakeapi/validation/storage.h"
#include "fakeapi/validation/workloads.h"

static const char handlers[] = "exec,httpGet,tcpSocket,grpc,sleep";

static const char pod_volumes[] =
    "emptyDir,hostPath,gitRepo,gcePersistentDisk,awsElasticBlockStore,secret,nfs,iscsi,glusterfs,"
    "flocker,persistentVolumeClaim,rbd,cinder,cephfs:cephFS,quobyte,downwardAPI:downwarAPI,fc,"
    "flexVolume,configMap,azureFile,vsphereVolume,photonPersistentDisk,portworxVolume,azureDisk,"
    "storageos,projected,scaleIO,csi,ephemeral,image";

static const char persistent_volumes[] =
    "hostPath,gcePersistentDisk,awsElasticBlockStore,glusterfs,flocker,nfs,rbd,quobyte,"
    "cephfs:cephFS,iscsi,cinder,fc,flexVolume,azureFile,vsphereVolume,photonPersistentDisk,"
    "portworxVolume,azureDisk,scaleIO,local,storageos,csi";

/* By type. */
static const struct part parts[] = {
    {"admissionregistration/v1.RuleWithOperations", .check = check_webhook_rule},
    {"apps/v1.RollingUpdateDaemonSet", .check = check_daemon_set_rollout},
    {"apps/v1.RollingUpdateDeployment", .check = check_deployment_rollout},
    {"autoscaling/v1.HorizontalPodAutoscalerSpec", .check = check_old_autoscaler_spec},
    {"autoscaling/v2.HorizontalPodAutoscalerSpec", .check = check_autoscaler_spec},
    {"autoscaling/v2.MetricSpec", .check = check_metric},
    {"batch/v1.JobSpec", .check = check_job_spec},
    {"batch/v1.PodFailurePolicyOnExitCodesRequirement", .check = check_exit_codes},
    {"core/v1.EndpointSubset", .check = check_port_names},
    {"core/v1.Handler", .choices = handlers, .noun = "handler"},
    {"core/v1.LifecycleHandler", .choices = handlers, .noun = "handler"},
    {"core/v1.LimitRangeItem", .check = check_limit},
    {"core/v1.ObjectFieldSelector", .check = check_field_reference},
    {"core/v1.PersistentVolumeClaimSpec", .check = check_claim_spec},
    {"core/v1.PersistentVolumeClaimStatus", .check = check_claim_status},
    {"core/v1.PersistentVolumeClaimTemplate", .check = check_claim_template},
    {"core/v1.PersistentVolumeSource", .choices = persistent_volumes, .noun = "volume"},
    {"core/v1.PersistentVolumeSpec", .check = check_volume_spec},
    {"core/v1.PodAffinityTerm", .check = check_label_keys},
    {"core/v1.PodSpec", .check = check_pod_spec},
    {"core/v1.PodTemplateSpec", .check = check_pod_template},
    {"core/v1.ProbeHandler", .choices = handlers, .noun = "handler"},
    {"core/v1.ProjectedVolumeSource", .check = check_projection},
    {"core/v1.ResourceFieldSelector", .check = check_resource_reference},
    {"core/v1.ResourceQuotaSpec", .check = check_quota_scopes},
    {"core/v1.ResourceRequirements", .check = check_requirements},
    {"core/v1.ServiceSpec", .check = check_port_names},
    {"core/v1.TopologySpreadConstraint", .check = check_spread},
    {"core/v1.VolumeSource", .choices = pod_volumes, .noun = "volume"},
    {"discovery/v1.EndpointSlice", .check = check_slice},
    {"networking/v1.IPBlock", .check = check_block},
    {"networking/v1.NetworkPolicyPort", .check = check_port_range},
    {"rbac/v1.AggregationRule", .check = check_aggregation},
    {"storage/v1.StorageClass", .check = check_topologies},
};

static int compare_part(const void *type, const void *part)
{
    return strcmp(type, ((const struct part *)part)->type);
}

const struct part *part_find(const char *type)
{
    return bsearch(type, parts, COUNT(parts), sizeof *parts, compare_part);
}

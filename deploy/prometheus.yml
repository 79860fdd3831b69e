# A lookup by name finds every replica of a service.
global: {scrape_interval: 15s}
scrape_configs:
  - job_name: gateway
    authorization: {credentials_file: /etc/prometheus/key}
    dns_sd_configs: [{names: [gateway], type: A, port: 8000}]
  - job_name: generator
    dns_sd_configs: [{names: [generator], type: A, port: 8001}]
  - job_name: rqc
    dns_sd_configs: [{names: [rqc], type: A, port: 8002}]
  - job_name: worker
    dns_sd_configs: [{names: [worker], type: A, port: 8003}]

# The programs that a node's mounts and exports need. providers/storage names the `prerequisites` that it lacks.
- name: Programs for storage
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - environment: "{{ package_environment }}"
      module_defaults:
        ansible.builtin.dnf: { conf_file: "{{ dnf_settings if download_environment else omit }}" }
      block:
        - ansible.builtin.import_role: { name: package_manager }
      always:
        - ansible.builtin.import_role: { name: package_manager, tasks_from: tidy }

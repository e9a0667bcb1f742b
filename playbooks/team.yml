# The team's keys on a cloud's machine. providers/cloud runs this once to add, proves a login, and runs it again to remove.
- name: The team
  hosts: all
  gather_facts: false
  tasks:
    - name: Add the team's keys
      when: not removes
      ansible.posix.authorized_key: { user: "{{ login }}", key: "{{ team_keys }}" }

    - name: Remove the keys of those who left
      when: removes
      ansible.builtin.lineinfile: { path: ~/.ssh/authorized_keys, regexp: "{{ former_keys }}", state: absent }

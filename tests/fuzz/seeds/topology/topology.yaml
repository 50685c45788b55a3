---
- topology: racks
  cluster_default: false
  block:
    block_sizes: [2]
    blocks:
      - block: only
        nodes: n[1-2]
- topology: fabric
  cluster_default: true
  tree:
    switches:
      - switch: top
        children: s[1-2]
      - switch: s1
        nodes: n[1-3]
      - switch: s2
        nodes: n[4-6]

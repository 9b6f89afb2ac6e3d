# Settings for every run. A run under `runs` overrides any of them. Unknown keys and bad values are refused.
runs:
  voc07:
  voc07-mini:
    classes: [bicycle, car, horse, person]
    data: {max_images: 320}
    baseline: {shard_size: 80}
    evolution: {min_iterations: 2}

downloads:
  voc07:
    mirrors:
      - https://thor.robots.ox.ac.uk/pascal/VOC/voc2007
      - https://pjreddie.com/media/files
    files:
      VOCtrainval_06-Nov-2007.tar: md5:c52e279531787c972589f7e41ab4ae64
      VOCtest_06-Nov-2007.tar: md5:b6e924de25625d8de591ea690078ad9f
  release5:
    mirrors:
      - https://raw.githubusercontent.com/rbgirshick/voc-dpm/c0b88564bd668bcc6216bbffe96cb061613be768/VOC2007
    files:
      aeroplane_final.mat: sha256:a12e17a55a221ee110badd741c82148baed6da2b94107703ced3fc43f08839a6
      bicycle_final.mat: sha256:50b36fa25b7001c04c8a1649254dde3f8d9624e1d3cf7cd15175800cd6c32e14
      bird_final.mat: sha256:9229d32a615aa1abc47b2705082834fa5dc21f432ce4e2b4d7495c9d59995818
      boat_final.mat: sha256:0e8117d2e7bb5435f22017c31fe577a2e603cc4f0e648eb1b0019604d4fd77a2
      bottle_final.mat: sha256:6b1b870dba740c9906bd4c5e188147e6a9761484aaa0c2d729e45249f9ef62fb
      bus_final.mat: sha256:8a3b1c8a1e6cc833da598dfc5d0eedd1744e45a359e5ea9ad1b9f27b2da0240c
      car_final.mat: sha256:2d094acbf5c50ba02a96587b42f2dfd987e71f9981e4d4bff20566a554b85af5
      cat_final.mat: sha256:67023ae3e13649a38dd7900894877e58d3ac85ad00505054f76ae3dcddf8640d
      chair_final.mat: sha256:7e5ee58347e8045c0bc1b5fc35e9d711cc392412fcaedf44e998053b32788092
      cow_final.mat: sha256:10e870fcc4e68ff987976ef0bc57f1b445cc8d97d9f85eaed7f6e3beca801351
      diningtable_final.mat: sha256:cd318095ad40a729d6823e99810803edc25fefecb7c5e017e374ffdf2ebce5d7
      dog_final.mat: sha256:e33504f044021a376f6ad4e92e8da04220c94fbd6e817399ef1d5e07fd57af42
      horse_final.mat: sha256:b7ccf7e2cd6062d1b4118f0301fb9d724d5f0f64d501eaa0d1940ae63d43fda2
      motorbike_final.mat: sha256:25d6cef6def760312071214f9be71740a7e3f5c7de17db56ccc4f275b9a32395
      person_final.mat: sha256:7dc603b3b3072cf40ec71f8c7cae4a8ac09fb6dc72dad2a3c3f37aa23ce629fe
      pottedplant_final.mat: sha256:cd894a822f989f3f4cf15a5c3d02abdf7b6374d4c7d91eee5eefe656e2ec9a2f
      sheep_final.mat: sha256:dc12526703a0c41d38878a06b611259a9e4a665d4d03280a151a389a0fb70761
      sofa_final.mat: sha256:7f8dff3caec2b5aca6faaf79993866ecfd6a785f5b852b8d8bf3a807e654100c
      train_final.mat: sha256:ff07de97b2ff775b4a344fd62e8f7361ba8b73db167dbf3131a75cb34011604b
      tvmonitor_final.mat: sha256:d46de13d1654e6719f00694d345a9456158b42e06975e9c2be87a677b3805f2c

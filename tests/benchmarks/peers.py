"""The peers as whole scripts: python peers.py NAME ARGUMENTS. Each imports only what it needs."""

import sys
import time


def simpleitk(folder, *paths):
    import SimpleITK

    for index, path in enumerate(paths):
        labels = SimpleITK.OtsuMultipleThresholds(SimpleITK.ReadImage(path)[:, :, 0], 2)
        SimpleITK.WriteImage(labels, f"{folder}/{index}.png")


def look_up(pixels, table, out):
    for index in range(pixels.size):
        out[index] = table[pixels[index]]


def bare(folder, path):
    """The least that a numba tool could do: read, call one cached kernel, write a palette PNG."""
    import zlib

    import numba
    import numpy as np
    import pydicom
    from PIL import Image

    pixels = pydicom.dcmread(path).pixel_array
    labels = np.empty(pixels.shape, np.uint8)
    numba.njit(cache=True)(look_up)(pixels.ravel(), (np.arange(65536) // 20000).astype(np.uint8), labels.ravel())
    mask = Image.fromarray(labels)
    mask.putpalette(bytes(range(12)))
    mask.save(f"{folder}/bare.png", compress_type=zlib.Z_RLE)


def fuzzy_c_means(path, clusters):
    """Prints the seconds, then the centres."""
    import numpy as np
    from fcmeans import FCM

    rows, model = np.load(path), FCM(n_clusters=int(clusters), random_state=0, max_iter=1000, error=0.005)
    start = time.perf_counter()
    model.fit(rows)
    model.predict(rows)
    print(time.perf_counter() - start, *model.centers.ravel())


def fuzzypyseg(path, folder, clusters):
    """Prints the seconds, then the centres of its last update: its interface returns nothing."""
    import FuzzyPySeg.FuzzyPySeg as package

    update, centers = package.Euclidian_centroids, []

    def watched(*arguments):
        centers[:] = [update(*arguments)]
        return centers[0]

    package.Euclidian_centroids = watched
    start = time.perf_counter()
    package.FCM(path, folder, int(clusters))
    print(time.perf_counter() - start, *centers[0].ravel())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
